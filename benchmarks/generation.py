"""How many goals generation decides on each subject, and how long that takes.

    python benchmarks/generation.py branch                 # every subject
    python benchmarks/generation.py mutation triangle      # or any C files

Each proof of equivalence is then put to random tests, and to the subject's own suite. The last
column is the time as a multiple of one plain compile of the program, taken in the same run.
"""

import sys
import time
from collections import Counter
from random import Random

import testlab as tl
from testlab.c.compiler import check
from testlab.generation.coverage import measure
from testlab.generation.search.random_tests import nearby, random_tests
from testlab.support.system import Scratch

CHALLENGES = 3000


def compile_time(program: tl.Program) -> float:
    with Scratch() as folder:
        program.sources.write(folder)
        start = time.perf_counter()
        for _ in range(5):
            check(program.sources, program.entry_file.name, folder)
    return (time.perf_counter() - start) / 5


def refuted(goals: tl.Goals) -> list[str]:
    if not (goals.matrix and goals.matrix.proved):
        return []
    program, generator = goals.program, Random(1)
    tests = random_tests(program, generator, CHALLENGES)
    tests += nearby(program, goals.suite, generator, CHALLENGES)
    records = measure.records(program, tests, measure.MODEST)
    tests = [test for test, run in zip(tests, records, strict=True) if run.is_normal]
    tests += program.suite() if program.tests_file else []
    matrix = tl.run(goals.matrix.proved, tests, skip_failing=True)
    return [mutant.id for mutant in matrix.killed]


def main() -> None:
    criterion, *names = sys.argv[1:]
    print("program          goals covered infeasible unknown  share tests seconds compiles")
    for name in names or tl.subjects():
        start = time.perf_counter()
        goals = tl.generate(program := tl.load(name), criterion)
        seconds = time.perf_counter() - start
        print(
            f"{program.name:<16}{len(goals):>6}{len(goals.covered):>8}{len(goals.infeasible):>11}"
            f"{len(goals.unknown):>8}{len(goals.unknown) / len(goals):>7.1%}{len(goals.suite):>6}"
            f"{seconds:>8.1f}{seconds / compile_time(program):>9.0f}",
            flush=True,
        )
        for reason, count in Counter(goal.reason for goal in goals.unknown).most_common(3):
            print(f"    {count} unknown: {reason}")
        if false := refuted(goals):
            sys.exit(f"A test kills mutants that were proved equivalent: {', '.join(false)}")


if __name__ == "__main__":
    main()
