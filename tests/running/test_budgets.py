"""A slow mutant lives, an endless one dies, and a signal from outside is no verdict."""

import signal
import threading

import psutil
import pytest

import testlab as tl
from testlab.mutation.engines.separate import build_alone
from testlab.running.records import SPARE_STEPS
from testlab.support.errors import SetupError

PRIME = """int is_prime(int n) {
    for (int i = 2; i * i <= n; i++)
        if (n % i == 0) return 0;
    return 1;
}"""


def mutant_of(source, operator, replacement):
    mutants = tl.mutate(tl.from_source(source), operator)
    return mutants, next(mutant for mutant in mutants if mutant.replacement == replacement)


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch"])
def test_a_mutant_that_is_only_slower_lives(engine):
    mutants, slower = mutant_of(PRIME, "AOR", "i + i")
    matrix = tl.run(mutants, [104729, 1299709, 15485863], engine=engine)
    assert matrix.rows[slower.id] == "..T"  # the last would take 7,700,000 steps


def test_a_slower_mutant_is_explained_as_living():
    mutants, slower = mutant_of(PRIME, "AOR", "i + i")
    explanation = tl.run(mutants, [104729]).explain(slower)
    assert explanation.mutated.result.calls[0]["return"] == 1


@pytest.mark.parametrize(("line", "takes_all_spare_steps"), [(2, False), (3, True)])
def test_a_repeated_state_ends_the_run_early(line, takes_all_spare_steps):
    source = (
        "int f(int n) { int s = 0; while (s < 9) {\ns = 9;\n} while (n) { s++; n = 0; } return s; }"
    )
    program = tl.from_source(source)
    deleted = "s = 9;" if line == 2 else "n = 0;"
    mutant = next(m for m in tl.mutate(program, "SDL") if m.original == deleted)
    inputs = program.pack(program.suite([1]))
    (original,) = program.runner.record(inputs)
    (run,) = build_alone(mutant).record(inputs, original.limits())
    assert program.result(run, program.suite([1])[0]).ending == "over budget"
    assert (run.steps > SPARE_STEPS) == takes_all_spare_steps


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGSEGV])
def test_a_signal_from_outside_gives_no_verdict(number):
    program = tl.from_source("#include <unistd.h>\nint f(void) { return pause(); }")
    program.link()
    is_over = threading.Event()

    def signal_the_run():
        while not is_over.wait(0.05):
            for process in psutil.Process().children(recursive=True):
                try:
                    if process.name() == process.parent().name() == "worker":
                        process.send_signal(number)
                except psutil.Error:
                    continue

    thread = threading.Thread(target=signal_the_run)
    thread.start()
    try:
        with pytest.raises(SetupError, match="from outside"):
            program.run()
    finally:
        is_over.set()
        thread.join()


def test_a_signal_that_a_program_raises_is_its_crash():
    program = tl.from_source("#include <signal.h>\nint f(void) { return raise(SIGTERM); }")
    assert program.run().ending == "crashed"


def test_spare_steps_are_not_for_filling_the_heap():
    source = """#include <stdlib.h>
    int f(int n) { while (n > 0) { if (!malloc(8)) return 1;\nn--; } return 0; }"""
    program = tl.from_source(source)
    mutant = next(m for m in tl.mutate(program, "SDL") if m.original == "n--;")
    inputs = program.pack(program.suite([1]))
    (original,) = program.runner.record(inputs)
    (run,) = build_alone(mutant).record(inputs, original.limits())
    assert program.result(run, program.suite([1])[0]).ending == "over budget"
    assert run.steps < SPARE_STEPS / 10
