"""Judging relations on mutants, and finding the fault."""

import ctypes
import json
import math
import subprocess
import sys

import pytest

import testlab as tl

pytestmark = pytest.mark.filterwarnings("error::testlab.LabWarning")
# The relations of a row, the tests that they apply to, and the violations by f1 to f5.
WORKED = [
    ((1, 2, 3), 25, [0, 0, 0, 0, 0]),
    ((4, 5, 6), 25, [6, 6, 8, 2, 18]),
    ((7,), 2, [0, 0, 0, 2, 2]),
    ((8, 9, 10), 6, [0, 6, 0, 0, 6]),
    ((11, 12, 13), 12, [6, 6, 0, 0, 12]),
    ((14, 15, 16), 14, [0, 6, 8, 2, 0]),
]


@pytest.fixture(scope="module")
def area():
    return tl.load("triangle_area")


@pytest.fixture(scope="module")
def matrix(area):
    return tl.run_relations(tl.faults(area))


@pytest.mark.parametrize(("row", "applied", "violations"), WORKED)
def test_the_worked_table(matrix, row, applied, violations):
    names = [f"R{number}" for number in row]
    assert len({t.name for name in names for t in matrix.findings[name].applied}) == applied
    assert matrix.findings.passed
    assert [len(matrix.violations(fault, names)) for fault in matrix.mutants] == violations


def test_zones_rates_and_the_fewest(matrix, area):
    names = ["R14", "R15", "R16"]
    ordinary = tuple(name for name in area.suite().names if name.startswith("isosceles"))
    assert (matrix.blind_zone(names).names, len(matrix.region(names))) == (ordinary, 8)
    assert list(matrix.rates().loc["R14"]) == [6, 2, 3, 3, 0.6]
    assert matrix.fewest() == ["R4"]
    table = matrix.zone_map("R14", a=range(1, 6), c=range(1, 6), b="a").to_pandas()
    for a, c, zone, _ in table.itertuples(index=False):
        inside = "metamorphic region" if a == c else "blind zone"
        assert zone == (inside if c < 2 * a else "outside the domain")


def test_the_fewest_are_exact_and_the_best_few_are_greedy():
    matrix = tl.run_relations(tl.mutate(tl.load("sine"), "AOR, ROR"))
    kills = matrix.to_pandas().isin([*"KCT"])
    fewest = matrix.fewest()
    assert kills[fewest].any(axis=1).sum() == len(matrix.killed) > kills.sum().max()
    assert matrix.fewest(1) == [kills.sum().idxmax()]


@pytest.mark.needs("gcc")
def test_violations_agree_with_the_plain_compiler(area, tmp_path):
    mutants = tl.mutate(area, "AOR, ROR, CRP")
    matrix = tl.run_relations(mutants, tl.load_relations(area)["R4"])
    compared = 0
    for mutant in mutants[::23]:
        if matrix.to_pandas().loc[mutant.id, "R4"] in "CT":
            continue
        mutant.save(source := tmp_path / f"{mutant.id}.c")
        library = source.with_suffix(".so")
        subprocess.run(["gcc", "-w", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
        function = ctypes.CDLL(library).triangle_area
        function.restype, function.argtypes = ctypes.c_double, [ctypes.c_double] * 3
        violated = []
        for test in area.suite():
            a, b, c = test.arguments.values()
            x, y = function(a, b, c), function(a, b, math.sqrt(2 * a * a + 2 * b * b - c * c))
            if not (math.isclose(x, y) or (math.isnan(x) and math.isnan(y))):
                violated.append(test.name)
        assert list(matrix.violations(mutant).names) == violated, mutant
        compared += bool(violated)
    assert compared > 8


@pytest.mark.parametrize("name", ["sort", "sine"])
def test_the_metamutant_agrees_with_each_mutant_alone(name):
    """One of sort's follow-ups is made from the mutant's own result."""
    mutants = tl.mutate(tl.load(name))
    matrix, sample = tl.run_relations(mutants), mutants[:: len(mutants) // 12]
    letters = matrix.to_pandas()
    alone = tl.run_relations(sample, engine="compile").to_pandas()
    assert letters.loc[alone.index].replace("-", ".").equals(alone.replace("-", "."))
    for mutant in (each for each in sample if "T" not in matrix.by_pair.rows[each.id]):
        for relation, finding in tl.check_relations(mutant).items():
            ended = (p for p in finding.pairs if all(r.is_normal for r in p.results))
            violated = tuple(pair.source.name for pair in ended if pair.is_violated)
            assert matrix.violations(mutant, relation).names == violated


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch", "interpret"])
def test_a_relation_may_be_stricter_than_the_program(engine):
    program = tl.from_source("double f(double x) { return x + 0; }", tolerance=0.5)
    mutants = tl.mutate(program, "CRP")
    relation = tl.Relation("odd", {"x": "-x"}, "result2 == -result")
    assert not tl.run(mutants, [100, -100]).killed
    assert not tl.run_relations(mutants, relation, [100], engine=engine).live


def test_a_result_that_breaks_the_relations_own_arithmetic_is_a_violation():
    program = tl.from_source("int f(int n) { return n * 1; }")
    zero = tl.mutate(program, "CRP").where(replacement="0")
    relation = tl.Relation("r", {"n": "2 * n"}, "result2 / result == 2")
    assert list(tl.run_relations(zero, relation, [3]).to_pandas()["r"]) == ["K"]


def test_pairs_that_the_original_violates_are_set_aside():
    program = tl.from_source("int f(int n) { return n > 5 ? 0 : n; }")
    relations = [
        tl.Relation("rises", {"n": "n + 1"}, "result2 > result"),
        tl.Relation("never", {}, "result2", when="0"),
    ]
    with pytest.warns(tl.LabWarning) as caught:
        matrix = tl.run_relations(tl.mutate(program, "ROR"), relations, [1, 9])
    assert "violates rises on 1 of 2" in str(caught[0].message)
    assert "never applies to none" in str(caught[1].message)
    assert (matrix.region().names, len(matrix.findings["rises"].violated)) == (("t1",), 1)
    assert matrix.live


@pytest.mark.parametrize("id", ["f1", "f2", "f3", "f4"])
def test_each_fault_is_localised_to_a_group_that_holds_it(matrix, area, id):
    fault = matrix.mutants[id]
    lines = zip(area.source.splitlines(), fault.source.splitlines(), strict=True)
    faulty = {number for number, (old, new) in enumerate(lines, 1) if old != new}
    found = tl.localise(tl.check_relations(fault))
    best = max(found.ranking.values())
    for name in (name for name, suspicion in found.ranking.items() if suspicion == best):
        assert any(faulty.intersection(path.lines) for path in found.groups[name].paths)


def test_suspicion_by_hand():
    program = tl.from_source("int f(int n) {\nif (n > 9)\nreturn n + 1;\nreturn n;\n}")
    relation = tl.Relation("next", {"n": "n + 1"}, "result2 == result + 1")
    found = tl.localise(tl.check_relations(program, relation, [1, 2, 3, 9], threshold=1))
    assert [(s.rank, s.line, s.suspicion) for s in found.lines] == [
        (1, 3, 1),
        (3, 2, 0.5),
        (3, 4, 0.5),
    ]
    assert found.ranking == {"B": 1, "A": 0.5}  # only a follow-up takes B
    with pytest.raises(tl.LabError, match="No relation was violated"):
        tl.localise(tl.check_relations(program, relation, [1]))


def test_the_command(matrix, area, tmp_path):
    def testlab(*words):
        command = [sys.executable, "-m", "testlab", "metamorphic", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    matrix.mutants["f4"].save(tmp_path / "f4.c")
    files = "--relations", area.subject_file("relations.toml"), "--tests", area.tests_file
    done = testlab("f4.c", *files, "--json")
    keys = json.loads(done.stdout)
    assert (done.returncode, keys["format"], len(keys["groups"])) == (1, 1, 5)
    r7 = keys["relations"][6]
    assert (r7["name"], r7["applied"], r7["violated"], len(r7["counterexample"])) == ("R7", 2, 2, 2)
    assert keys["suspicion"]["lines"][0]["line"] == 60
    assert "f4.c:60" in testlab("f4.c", *files).stdout

    done = testlab("sort", "--operators", "ROR", "--json")
    keys = json.loads(done.stdout)
    assert (done.returncode, keys["suspicion"], len(keys["mutants"][0]["cells"])) == (0, None, 5)
    assert "5 passed" in testlab("sort", "--operators", "ROR").stdout

    done = testlab("sine", "--relations", area.subject_file("relations.toml"), "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "'R1'" in done.stderr
    assert "Traceback" not in done.stderr
