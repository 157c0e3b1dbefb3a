"""A test that checks a variable also kills the mutants in which that variable differs."""

from testlab.mutation.engines.watching import Watcher, watcher_of
from testlab.mutation.mutant import Mutant, Mutants
from testlab.running.last_values import missed_check
from testlab.running.result import brief
from testlab.suites.suite import Call, Suite, Test


def with_checks(
    mutants: Mutants, suite: Suite, rows: dict[str, str], engine: str
) -> dict[str, str]:
    """The rows, with `K` for each `.` in which a check fails."""
    columns = [index for index, test in enumerate(suite) if test.has_checks]
    if not columns:
        return rows
    watcher = watcher_of(mutants, engine)
    names, width = [each.name for each in watcher.variables], watcher.width

    def flags(call: Call) -> bytes:
        return bytes(name in call.checks for name in names)

    due = {id: "".join(row[n] for n in columns).replace("K", "-") for id, row in rows.items()}
    cells = {id: bytearray(row.encode()) for id, row in rows.items()}
    for block, found in watcher.differences([suite[n] for n in columns], due, flags):
        for id, bits in found.items():
            for at, index in enumerate(block):
                if bits.count(0, at * width, (at + 1) * width) < width:
                    cells[id][columns[index]] = ord("K")
    return {id: row.decode() for id, row in cells.items()}


def failed_check(mutant: Mutant, test: Test) -> str:
    """The first of a test's checks that a mutant fails, in words."""
    program = mutant.program
    _, calls = Watcher(Mutants(program, [mutant])).values(test, mutant)
    found = missed_check(test, calls, program.interface.variables.watched, program.tolerance)
    if not found:
        return ""
    name, expected, actual, which = found
    return (
        f"leaves `{name}` as `{brief(actual)}`{which}, where the test expects `{brief(expected)}`"
    )
