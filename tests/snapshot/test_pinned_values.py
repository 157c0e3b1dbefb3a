"""What the library computes. Only documented names are used, so the inside is free to change."""

from collections import Counter

import pytest

import testlab as tl

pytestmark = pytest.mark.filterwarnings("ignore::testlab.LabWarning")

SUBJECTS = sorted(tl.subjects())
WITH_RELATIONS = ["sine", "sort", "triangle_area"]
WITH_FAULTS = ["collision_alert", "formatter", "next_date", "sort", "triangle", "triangle_area"]
# The solver settles every goal of these quickly, so no status hangs on its budget.
EASY = ["middle", "next_date", "three_way", "triangle"]

WEAK_POINTS = ["expression", "statement", "block", "block-n"]
CRITERIA = [
    *("statement", "branch", "condition", "multiple-condition", "mcdc"),
    *("edge-pair", "prime-path", "all-defs", "all-uses"),
    *("random", "product", "leaves", "per-tree"),
]
FORMULAS = {
    "binary_search": ["G !{result == 2}", "G !{result == -1}"],
    "collision_alert": ["G !{result == 1}"],
    "flight_mode": ["G !b9"],
    "formatter": ["G !{result == 1}"],
    "gcd": ["G !{result == 7}"],
    "middle": ["G(exit -> {result == a || result == b || result == c})", "G !{result == 12345}"],
    "newton": ["G !{result == -1}"],
    "next_date": ["F exit", "G !{year == 2400 && month == 2}"],
    "sine": ["G !{result < 0}"],
    "sort": ["G !{count == 3}"],
    "three_way": [
        *("G(exit -> {result <= 50})", "G !{d == 40}", "G {d >= 0}", "G !{d < 0}", "X b1"),
        *("!F(b2 & F exit)", "G(b4 -> F exit)", "!use(d) U def(d)", "!F(b3 & F b2)", "GF entry"),
    ],
    "transpose": ["G !{rows == 2}"],
    "triangle": ["G(exit -> {result >= 0 && result <= 3})", "G !{result == 3 && a > 1000}"],
    "triangle_area": ["G !{match == 1}"],
    "window_manager": ["G !b9"],
}
ASSUMPTIONS = {"gcd": "a >= 0 && a < 9 && b >= 0 && b < 9", "triangle": "a < 5000"}


def lines(*parts):
    return "\n".join(str(line) for part in parts for line in part)


def tally(values):
    return ", ".join(f"{count} {value}" for value, count in sorted(Counter(values).items()))


def table(frame):
    return frame.to_csv(float_format="%.9g").strip()


def suite_text(suite):
    calls = [(test.name, call) for test in suite for call in test.calls]
    return lines(
        [f"{len(suite)} tests"],
        (f"{name} {call.arguments} {call.expected} {call.checks}" for name, call in calls),
    )


def cells_text(matrix):
    rows = {mutant.id: matrix[mutant] for mutant in matrix.mutants}
    summary = f"score {matrix.score:.6f}; cells: {tally(''.join(rows.values()))}"
    return lines([summary], (f"{name} {row}" for name, row in rows.items()))


def goals_text(goals):
    return lines(
        [tally(goal.status for goal in goals)],
        (f"{goal.id} {goal.status} line {goal.line}: {goal.description}" for goal in goals),
    )


def evidence_text(goals):
    return lines(
        [suite_text(goals.suite)], (f"{goal.id} {goal.tests} {goal.reason}" for goal in goals)
    )


def spread(items, most):
    """At most so many, evenly spaced. It does not depend on `tl.sample`."""
    return items[:: -(-len(items) // most)]


def mutants_and_tests(subject, mutants, tests):
    program = tl.load(subject)
    return spread(tl.mutate(program), mutants), spread(program.suite(), tests)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_mutants(subject, pin):
    mutants = tl.mutate(tl.load(subject))
    changes = [
        f"{mutant.id} {mutant.function} {mutant.file}:{mutant.line}:{mutant.column} "
        f"{mutant.original!r} -> {mutant.replacement!r}"
        for mutant in mutants
    ]
    texts = {
        "counts": tally(mutant.operator for mutant in mutants).replace(",", ""),
        "changes": lines(changes),
        "diffs": lines(mutant.diff for mutant in spread(mutants, 100)),
    }
    for form in ("switches", "metaprocedures"):
        listing = tl.metamutant(tl.select(mutants, "AOR,ROR,SDL"), form)
        texts[f"metamutant with {form}"] = str(listing)
    pin(texts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_runs(subject, pin):
    program = tl.load(subject)
    suite = spread(program.suite(), 30)
    graph = tl.graph(program).to_networkx()
    results = program.results(suite)
    trace = tl.trace(program, **suite[-1].calls[0].arguments)
    pin(
        {
            "results": lines(f"{run.ending} {run.steps} steps {run.calls}" for run in results),
            "graph": lines(graph.nodes(data=True), graph.edges(data=True)),
            "breakpoints": str(tl.breakpoints(program)),
            "trace": lines(
                f"{step.function}:{step.line} {step.outcome} {step.variables}" for step in trace
            ),
        }
    )


@pytest.mark.parametrize("subject", SUBJECTS)
def test_cells(subject, pin):
    matrix = tl.run(*mutants_and_tests(subject, 1000, 80))
    texts = {"strong": cells_text(matrix), "smallest suite": str(len(matrix.smallest_suite()))}
    if subject in WITH_FAULTS:
        program = matrix.mutants.program
        texts["faults"] = cells_text(tl.run(tl.faults(program), matrix.suite))
    pin(texts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_refined(subject, pin):
    matrix = tl.run(*mutants_and_tests(subject, 150, 10)).refine()
    explanations = [matrix.explain(mutant) for mutant in spread(matrix.mutants, 3)]
    reasons = [
        f"{why.mutant.id} {why.test.name} {why.cell} {why.infected_at} {why.differences}\n"
        + why.summary
        for why in explanations
    ]
    pin({"cells": cells_text(matrix), "explanations": lines(reasons)})


@pytest.mark.parametrize("subject", SUBJECTS)
def test_weak(subject, pin):
    mutants, tests = mutants_and_tests(subject, 150, 10)
    pin({point: cells_text(tl.run(mutants, tests, compare=point)) for point in WEAK_POINTS})


@pytest.mark.parametrize("subject", SUBJECTS)
def test_engines(subject, pin):
    mutants, tests = mutants_and_tests(subject, 8, 3)
    texts = {}
    for engine in ("compile", "patch", "interpret"):
        try:
            texts[engine] = cells_text(tl.run(mutants, tests, engine=engine))
        except tl.UnsupportedError as error:
            texts[engine] = f"refused: {error}"
    pin(texts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_measure(subject, pin):
    program = tl.load(subject)
    suite = spread(program.suite(), 20)
    texts = {}
    for criterion in CRITERIA:
        try:
            goals = tl.measure(program, criterion, suite, seed=1)
        except tl.LabError as error:
            texts[criterion] = f"refused: {error}"
        else:
            evidence = (f"{goal.id} {goal.tests} {goal.witness}" for goal in goals)
            texts[criterion] = lines([goals_text(goals)], evidence)
    pin(texts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_generate(subject, pin):
    program = tl.load(subject)
    texts, solved = {}, {}
    for criterion in CRITERIA if subject in ("middle", "three_way", "triangle") else ["branch"]:
        goals = tl.generate(program, criterion, seed=1)
        texts[criterion] = goals_text(goals)
        solved[f"tests for {criterion}"] = evidence_text(goals)
    pin(texts, solved)


@pytest.mark.parametrize("subject", EASY)
def test_killing(subject, pin):
    program = tl.load(subject)
    mutants = spread(tl.mutate(program, "ROR,ABS"), 30)
    goals = tl.generate(program, "mutation", mutants=mutants, assume=ASSUMPTIONS.get(subject))
    texts = {"goals": goals_text(goals), "proved": " ".join(goals.matrix.proved.ids)}
    pin(texts, {"tests": evidence_text(goals)})


@pytest.mark.parametrize("subject", SUBJECTS)
def test_ltl(subject, pin):
    program = tl.load(subject)
    texts, solved = {}, {}
    for formula in FORMULAS[subject]:
        verdict = tl.check(program, formula, assume=ASSUMPTIONS.get(subject))
        texts[formula] = verdict.verdict
        test = suite_text([verdict.test]) if verdict.test else "no test"
        solved[f"reason for {formula}"] = lines([verdict.reason, test, f"step {verdict.step}"])
    pin(texts, solved)


@pytest.mark.parametrize("subject", ["gcd", "middle", "three_way", "triangle"])
def test_promela(subject, pin):
    program = tl.load(subject)
    names = program.suite()[0].arguments
    bounds = " && ".join(f"{name} >= 0 && {name} < 20" for name in names)
    pin({"model": tl.promela(program, FORMULAS[subject][0], assume=bounds)})


@pytest.mark.parametrize("subject", SUBJECTS)
def test_sampling(subject, pin):
    program = tl.load(subject)
    mutants = tl.mutate(program)
    texts = {"pool": suite_text(tl.pool(program, 30, program.suite()[:3], seed=1))}
    for stratum in (None, "operator", "function", "line"):
        texts[f"sample by {stratum}"] = " ".join(tl.sample(mutants, 0.1, by=stratum, seed=1).ids)
    for operators in ("constrained", "sufficient", "2-selective", "4-selective", "6-selective"):
        texts[operators] = " ".join(tl.select(mutants, operators).ids)
    texts["without the top 2"] = " ".join(tl.select(mutants, without_top=2).ids)
    pin(texts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_subsumption(subject, pin):
    matrix = tl.run(*mutants_and_tests(subject, 150, 20))
    subsumption = tl.subsumption(matrix)
    experiment = tl.experiment(matrix, [0.1, "sufficient"], seeds=3)
    pin(
        {
            "dominators": " ".join(subsumption.dominators.ids),
            "classes": lines(" ".join(members.ids) for members in subsumption.classes),
            "edges": str(sorted(subsumption.to_networkx().edges)),
            "experiment": table(experiment.trials),
        }
    )


@pytest.mark.parametrize("subject", SUBJECTS)
def test_paths(subject, pin):
    program = tl.load(subject)
    paths = tl.paths(program, spread(program.suite(), 25))
    texts = {
        "paths": lines(f"{path.name} {path.nodes} {path.tests}" for path in paths),
        "similarity": table(tl.similarity(paths)),
        "groups": table(tl.group(paths).to_pandas()),
        "clusters": table(tl.cluster(paths, 3).to_pandas()),
    }
    if subject in ("middle", "three_way", "triangle"):
        texts["all paths"] = lines(f"{path.nodes} {path.status}" for path in tl.paths(program))
    pin(texts)


@pytest.mark.parametrize("subject", ["formatter", "gcd", "sort", "triangle", "triangle_area"])
def test_search(subject, pin):
    program = tl.load(subject)
    groups = tl.group(tl.paths(program, spread(program.suite(), 10)))
    texts, solved = {}, {}
    for method in ("genetic", "random"):
        search = tl.search(groups, method, trials=2, seed=1, population=30, generations=15)
        trials = search.to_pandas().drop(columns="seconds")
        texts[method] = lines([table(trials), suite_text(search.suite)])
    if subject in EASY:
        solved["solver"] = suite_text(tl.search(groups, "solver", trials=1).suite)
    pin(texts, solved)


@pytest.mark.parametrize("subject", WITH_RELATIONS)
def test_relations(subject, pin):
    program = tl.load(subject)
    matrix = tl.run_relations(spread(tl.mutate(program), 100))
    texts = {
        "findings": table(tl.check_relations(program).to_pandas()),
        "cells": table(matrix.to_pandas()),
        "rates": table(matrix.rates()),
        "fewest": str(len(matrix.fewest())),
        "blind zone": " ".join(matrix.blind_zone().names),
    }
    if subject in WITH_FAULTS:
        texts["cells of the faults"] = table(tl.run_relations(tl.faults(program)).to_pandas())
    pin(texts)


@pytest.mark.parametrize("subject", WITH_RELATIONS)
def test_localise(subject, pin):
    program = tl.load(subject)
    faulty = tl.faults(program)[2] if subject in WITH_FAULTS else tl.mutate(program, "AOR")[0]
    findings = tl.check_relations(faulty)
    localisation = tl.localise(findings)
    pin(
        {
            "findings": table(findings.to_pandas()),
            "counterexamples": lines(finding.counterexample for finding in findings.values()),
            "groups": lines(f"{name} {value:.6f}" for name, value in localisation.ranking.items()),
            "lines": table(localisation.to_pandas()),
        }
    )


@pytest.mark.parametrize("subject", SUBJECTS)
def test_ranking(subject, pin):
    mutants, tests = mutants_and_tests(subject, 150, 10)
    ranking = tl.rank(mutants, tests, costs={"internal": 2})
    checked = ranking.record()
    pin(
        {
            "last values": table(tl.watch(mutants.program, tests)),
            "ranking": lines([f"chosen: {ranking.chosen}", table(ranking.to_pandas())]),
            "per test": lines(ranking.per_test().items()),
            "unwatched": lines(ranking.unwatched.items()),
            "checks": suite_text(checked),
        }
    )
