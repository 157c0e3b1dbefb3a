"""Mutant schemata, as they are defined. `engines/schemata.py` is the same with shortcuts."""

from testlab.mutation.mutant import Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.rows import OVERFLOW
from testlab.mutation.schemata.switches import Switches
from testlab.mutation.table import Cell
from testlab.programs.original import run_original
from testlab.running.batch import Job
from testlab.running.runner import Runner
from testlab.suites.suite import Suite


def run_schemata(mutants: Mutants, suite: Suite) -> dict[str, str]:
    """Run all mutants with one compilation (Untch, Offutt and Harrold, 1993).

    A *metamutant* is one program that holds every mutant. At each change stands a switch, such as
    `mutant == 7 ? a - b : a + b`, so a number picks the mutant at run time.

    Each mutant that a switch can hold gets a row, with `K` under a test that kills it and `.`
    under one that does not.

    >>> import testlab as tl
    >>> program = tl.from_source("int is_adult(int age) { return age >= 18; }")
    >>> run_schemata(tl.mutate(program, "ROR")[:3], program.suite([10, 18, 30]))
    {'ROR-1-1': 'KKK', 'ROR-1-2': 'K.K', 'ROR-1-3': '.K.'}
    """
    # The tests, together with what the original does on each.
    tests = run_original(mutants.program, suite, skip_failing=False).batch

    switches = Switches(mutants)  # gives each mutant a number, and finds the place of its switch
    metamutant = Runner(mutants.program, [Metamutant(switches)])  # compiled once, here

    rows = {}
    for id, number in switches.numbers.items():
        job = Job(tests.every_test, mutant=number)  # run all tests with this mutant switched on
        (row,) = metamutant.judge(tests, [job])  # and compare each run with the original's
        rows[id] = row.decode().replace(OVERFLOW, Cell.CRASHED)  # a stack overflow is a crash
    return rows
