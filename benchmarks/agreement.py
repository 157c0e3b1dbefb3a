"""Run the same mutants in all four engines, and compare each with `compile`, cell by cell.

    python benchmarks/agreement.py                    # every subject and every test case
    python benchmarks/agreement.py PROGRAM SUITE      # your own
    python benchmarks/agreement.py --mutants 50 --tests 10     # a seeded sample of each

A difference is allowed only where the mutant's behaviour is undefined. Mutants that an engine
names as beyond it are counted apart. The exit status is 1 if any cell differs.
"""

import argparse
import itertools
import random
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.support.system import Scratch, Threads

CASES = Path(__file__).resolve().parents[1] / "tests" / "cases"
ENGINES = ("schemata", "patch", "interpret")


def bundled() -> Iterator[tuple[tl.Program, object]]:
    for name in tl.subjects():
        yield tl.load(name), None
    generator = random.Random(0)
    pairs = [f"{generator.randint(-5, 20)} {generator.randint(-5, 20)}\n" for _ in range(40)]
    for path in sorted(CASES.glob("*.c")):
        try:
            yield tl.load(path), pairs
        except tl.CompileError:
            print(f"{path.stem}: this compiler rejects the original")


def compile_as_saved(mutants: tl.Mutants) -> None:
    """The compiler alone must accept each saved file, or this raises its complaint."""
    with Scratch() as folder, Threads() as pool:
        mutants.program.sources.write(folder)
        mutants.save(folder)
        commands = (["-fsyntax-only", f"{id}.c"] for id in mutants.ids)
        list(pool.map(find_compiler().run, commands, itertools.repeat(folder)))


def drawn(total: int, most: int | None, generator: random.Random) -> list[int]:
    return sorted(generator.sample(range(total), min(total, most or total)))


def compare(engine: str, reference: tl.KillMatrix) -> Counter[str]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            matrix = tl.run(reference.mutants, reference.suite, engine=engine)
        except tl.UnsupportedError as error:
            print(f"  {error}")
            return Counter({"programs refused": 1})
    refused = {id for each in caught for id in getattr(each.message, "reasons", ())}
    counts = Counter({"mutants refused": len(refused)})
    for mutant in (each for each in matrix.mutants if each.id not in refused):
        ours, theirs = matrix[mutant], reference[mutant]
        kills = sum(a.isupper() != b.isupper() for a, b in zip(ours, theirs, strict=True))
        letters = sum(a.isupper() and a != b != "." for a, b in zip(ours, theirs, strict=True))
        counts.update({"mutants": 1, "cells": len(ours)})
        counts.update({"cells differ": kills, "kills of another letter": letters})
        if kills or letters:
            print(f"  {engine} {ours[:40]}, compile {theirs[:40]}: {mutant}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", nargs="?")
    parser.add_argument("suite", nargs="?")
    parser.add_argument("--mutants", type=int, metavar="N", help="at most N of each program")
    parser.add_argument("--tests", type=int, metavar="N", help="at most N of each suite")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chosen = [(tl.load(given.program), given.suite)] if given.program else bundled()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for program, tests in chosen:
        generator = random.Random(given.seed)
        every, suite = tl.mutate(program), program.suite(tests)
        mutants = tl.Mutants(
            program, (every[i] for i in drawn(len(every), given.mutants, generator))
        )
        tests = [suite[i] for i in drawn(len(suite), given.tests, generator)]
        print(f"{program.name}: {len(mutants)} mutants, {len(tests)} tests", flush=True)
        compile_as_saved(mutants)
        reference = tl.run(mutants, tests, engine="compile", skip_failing=True)
        for engine in given.engines:
            totals[engine].update(compare(engine, reference))
    for engine, counts in totals.items():
        print(f"{engine}:", ", ".join(f"{count:,} {what}" for what, count in counts.items()))
    sys.exit(any(counts["cells differ"] for counts in totals.values()))


if __name__ == "__main__":
    try:
        main()
    except tl.LabError as error:
        sys.exit(str(error))
