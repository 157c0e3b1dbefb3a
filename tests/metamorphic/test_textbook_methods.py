"""The functions that the lesson prints give what the library's fast paths give."""

import math
from itertools import product

import numpy
import pytest

import testlab as tl
from testlab.generation.search.bit_strings import BYTE, BitStrings
from testlab.generation.search.fitness import Fitness
from testlab.generation.search.genetic import Settings
from testlab.metamorphic.localisation import suspicions
from testlab.metamorphic.paths.attempts import ALGORITHMS
from testlab.metamorphic.paths.similarity import group_paths, similarity
from testlab.metamorphic.relations.checking import check_relation
from testlab.running.native.probes.steering import steering


def test_suspicion_is_the_cosine_between_covering_and_failing():
    covers = numpy.random.default_rng(0).random((12, 6)) < 0.6
    fails = numpy.arange(12) < 4
    covered = {f"t{n}": [*numpy.flatnonzero(row)] * 2 for n, row in enumerate(covers)}
    found = suspicions(covered, {"t0", "t1", "t2", "t3"})
    for part, column in enumerate(covers.T):
        cosine = (column & fails).sum() / math.sqrt(column.sum() * fails.sum())
        assert found[part] == pytest.approx((cosine, column[:4].sum(), column[4:].sum()))


@pytest.mark.parametrize("subject", ["triangle_area", "sort", "gcd", "next_date"])
def test_similarities_and_groups_are_those_of_the_definitions(subject):
    program = tl.load(subject)
    paths = tl.paths(program, program.suite()[:40])
    table = tl.similarity(paths)
    for first, second in product(paths, repeat=2):
        assert table.loc[first.name, second.name] == similarity(first.nodes, second.nodes)
    for threshold in (0, 0.3, 0.5, 0.7, 1):
        fast = {frozenset(p.nodes for p in group.paths) for group in tl.group(paths, threshold)}
        plain = group_paths([path.nodes for path in paths], threshold)
        assert fast == set(map(frozenset, plain))


@pytest.mark.parametrize(
    ("subject", "fault"), [("sine", ""), ("sort", ""), ("triangle_area", "f3")]
)
def test_checking_in_batches_gives_the_pairs_of_the_plain_check(subject, fault):
    program = tl.load(subject)
    checked = tl.faults(program)[fault] if fault else program
    findings = tl.check_relations(checked, tests=program.suite()[:6])
    assert any(finding.pairs for finding in findings.values())
    assert any(finding.violated for finding in findings.values()) == bool(fault)

    def run(test):
        return findings.program.results([test])[0]

    def essence(pairs):
        return [(p.tests, [r.calls for r in p.results], p.is_violated) for p in pairs]

    for finding in findings.values():
        assert essence(check_relation(finding.rule, findings.suite, run)) == essence(finding.pairs)


@pytest.mark.parametrize("method", ALGORITHMS)
@pytest.mark.parametrize("subject", ["triangle", "triangle_area"])
def test_searches_in_step_go_as_each_would_alone(subject, method):
    program = tl.load(subject)
    targets = tl.paths(program, program.suite())[-3:]
    found = tl.search(targets, method, trials=2, population=20, generations=8).to_pandas()
    encoding, measure = BitStrings(program, program.suite()[0], BYTE), Fitness(steering(program))
    settings = Settings(population=20, generations=8)
    for name, seed, history in zip(found["target"], found["seed"], found["fitness"], strict=True):

        def fitness(children, edges=targets[name].edges):
            runs = measure.steering.run(program.pack(encoding.tests(children)))
            return measure.of_path(runs, program.entry, edges)

        random = numpy.random.default_rng(seed)
        first = encoding.first(20, random)
        alone = ALGORITHMS[method](first, fitness, encoding, settings, random)
        assert tuple(generation.scores[0] for generation in alone) == history
