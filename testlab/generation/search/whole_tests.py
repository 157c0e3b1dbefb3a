"""The search that `generate` falls back on, for goals that guesses and the solver leave open.

A few bits for each input would not span its type, so an individual here is a whole test.
"""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy
from numpy.random import Generator

from testlab.c.arithmetic import rounded
from testlab.c.types import Real, Type
from testlab.generation.search.fitness import Fitness
from testlab.generation.search.genes import Gene, Number, genes, with_genes
from testlab.generation.search.genetic import Individuals, Scores, Settings, genetic_algorithm
from testlab.generation.search.random_tests import nearby, random_tests
from testlab.model.checker import Model
from testlab.programs.program import Program
from testlab.running.native.probes.steering import steering
from testlab.running.native.probes.tracer import PathMark
from testlab.suites.calls import Test

SETTINGS = Settings(population=60, generations=200)
MAX_ALIKE = 2  # with one score; more would crowd out all variety
PATIENCE = 30  # generations without a better score


def evolve(
    model: Model, marks: Sequence[PathMark], start: Sequence[Test], seed: int
) -> tuple[list[Test], int]:
    """Tests that pass all of the marks, if any are found, and the generations spent."""
    program = model.program
    measure = Fitness(steering(program, with_conditions=True))
    parents_scores = numpy.empty(0)

    def fitness(children: Individuals) -> Scores:
        """A child that the assumption forbids, or that has too many equals, is the least fit."""
        scores = measure.of_marks(measure.steering.run(program.pack(list(children))), marks)
        worst = parents_scores[-1] if len(parents_scores) else math.inf
        alike = Counter(parents_scores)
        for index in numpy.flatnonzero(scores <= worst):  # the others will not live on anyway
            score = scores[index]
            alike[score] += 1
            if (score > 0 and alike[score] > MAX_ALIKE) or not model.allows(children[index]):
                scores[index] = math.inf
        return scores

    encoding, random = WholeTests(program, start, Random(seed)), numpy.random.default_rng(seed)
    first, history = encoding.first(SETTINGS.population, random), []
    for generation in genetic_algorithm(first, fitness, encoding, SETTINGS, random):
        parents_scores = generation.scores
        history.append(float(parents_scores[0]))
        if _has_stalled(history):
            break
    return list(generation.parents[generation.scores == 0]), len(history)


def _has_stalled(history: list[float]) -> bool:
    return len(history) > PATIENCE and history[-PATIENCE - 1] == history[-1]


class WholeTests:
    """An encoding for the genetic algorithm. The first generation has some known tests."""

    def __init__(self, program: Program, start: Sequence[Test], chance: Random) -> None:
        self.program, self.interface = program, program.interface
        self.start, self.chance = start, chance

    def first(self, count: int, random: Generator) -> Individuals:
        known = list(self.start[-count // 2 :])
        return numpy.array(known + random_tests(self.program, self.chance, count - len(known)))

    def crossed(self, mothers: Individuals, fathers: Individuals, random: Generator) -> Individuals:
        return numpy.array(list(map(self._child, mothers, fathers)))

    def _child(self, mother: Test, father: Test) -> Test:
        """Parents of one shape give a point on the line through them, or a mix of their genes."""
        hers, his = genes(self.interface, mother), genes(self.interface, father)
        if mother is father or _shape(hers) != _shape(his):
            return mother
        pairs, kind = zip(hers, his, strict=True), self.chance.random()
        if kind < 0.3:
            values = [self.chance.choice(pair).value for pair in pairs]
        else:  # a whole multiple of their difference keeps any linear equation that both satisfy
            share = self.chance.random() if kind < 0.5 else -(2 ** self.chance.randrange(8))
            values = [_moved(one, share * (other.value - one.value)) for one, other in pairs]
        return with_genes(self.interface, mother, values)

    def mutated(self, children: Individuals, rate: float, random: Generator) -> Individuals:
        return numpy.array(list(map(self._changed, children)))

    def _changed(self, test: Test) -> Test:
        """Mostly move one gene, by a step of any size. Sometimes change the test's shape."""
        found, kind = genes(self.interface, test), self.chance.random()
        if not found or kind < 0.15:
            return nearby(self.program, [test], self.chance, 1)[0]
        if kind < 0.5:
            return test
        values, at = [gene.value for gene in found], self.chance.randrange(len(found))
        size = abs(values[at]) if math.isfinite(values[at]) else 0
        largest = math.log2(min(size, 1e30) + 16) + 2
        smallest = largest - 36 if isinstance(found[at].type, Real) else 0
        step = 2 ** self.chance.uniform(smallest, largest)
        values[at] = _moved(found[at], self.chance.choice((step, -step)))
        return with_genes(self.interface, test, values)


def _shape(found: list[Gene]) -> list[tuple[str, Type]]:
    return [(gene.parameter, gene.type) for gene in found]


def _moved(gene: Gene, step: float) -> Number:
    if not math.isfinite(gene.value + step):
        return 0
    low, high = gene.bounds
    if isinstance(gene.type, Real):
        return rounded(min(max(gene.value + step, low), high), gene.type)
    return min(max(gene.value + round(step), low), high)
