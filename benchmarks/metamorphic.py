"""Grouped against ungrouped search, and how well violations point to the faulty line.

    python benchmarks/metamorphic.py search
    python benchmarks/metamorphic.py localise               # or name subjects that have relations

The second compiles each mutant that the relations detect, and takes some minutes.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import pandas

import testlab as tl

SEEDS = 30
TRIANGLE = "a + b > c && a + c > b && b + c > a"
WHOLE_SIDES = ["A1", "A2", "A3", "A4", "B2", "C2", "D2", "E1"]


def search() -> None:
    program = tl.load("triangle_area")
    groups = tl.group(tl.paths(program, program.suite()))
    for method in ("genetic", "random", "solver"):
        rows = {}
        for name, targets in (("grouped", groups), ("ungrouped", groups.paths[WHOLE_SIDES])):
            start = time.perf_counter()
            trials = tl.search(targets, method, trials=SEEDS, assume=TRIANGLE).to_pandas()
            seeds = trials.groupby("seed")[["generations", "runs", "seconds"]].sum()
            rows[name] = {"found": trials["found"].mean(), **seeds.mean()}
            rows[name] |= {"sd of runs": seeds["runs"].std(), "all": time.perf_counter() - start}
        table = pandas.DataFrame(rows).T
        table.loc["ratio"] = table.loc["ungrouped"] / table.loc["grouped"]
        print(f"{method}, means of {SEEDS} seeds\n{table.round(3).to_string()}\n", flush=True)


@cache
def mutants_of(name: str) -> tl.Mutants:
    return tl.mutate(tl.load(name))


def ranks(name: str, id: str) -> tuple[float, float]:
    """The faulty line's place if it wins each tie, and if it loses each."""
    mutant = mutants_of(name)[id]
    findings = tl.check_relations(mutant)
    del mutant.__dict__["as_program"]  # or thousands of executables would stay on the disk
    if not any(each.violated for each in findings.values()):
        return float("inf"), float("inf")
    helper = mutant.edit.prelude
    first = mutant.line + (helper.count("\n") + 2 if helper else 0)
    faulty = range(first, first + mutant.replacement.count("\n") + 1)
    lines = tl.localise(findings).lines
    if not (found := next((each for each in lines if each.line in faulty), None)):
        return float("inf"), float("inf")
    return 1 + sum(each.suspicion > found.suspicion for each in lines), found.rank


def localise(names: list[str]) -> None:
    print("subject        mutants detected   top 3 if ties are lost, by chance, won   unranked")
    for name in names or ["triangle_area", "sine", "sort"]:
        detected = tl.run_relations(mutants_of(name)).killed.ids
        with ProcessPoolExecutor() as pool:
            places = list(pool.map(partial(ranks, name), detected, chunksize=20))
        lost, won = (sum(each[n] <= 3 for each in places) / len(places) for n in (1, 0))
        chance = sum(min((4 - a) / (b - a + 1), 1) for a, b in places if a <= 3) / len(places)
        unranked = sum(best == float("inf") for best, _ in places)
        counts = f"{len(mutants_of(name)):>7,}{len(detected):>9,}"
        print(f"{name:<15}{counts}{lost:>25.1%}{chance:>11.1%}{won:>7.1%}{unranked:>9}", flush=True)


if __name__ == "__main__":
    search() if sys.argv[1:] == ["search"] else localise(sys.argv[2:])
