"""Which kills a short C file keeps when a plain compiler builds it with the sanitizers.

The file runs on the mutants in testlab. A kill is *claimed* only if the run fails a check, does not
end, or has a fault that the sanitizers are sure to stop. The others are listed in the file.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from testlab.mutation.engines.replay import Replayer
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.table import KILLS, Cell
from testlab.mutation.twins import twins
from testlab.programs.c_writing.drafting import ShortFile, draft
from testlab.programs.c_writing.saving import check_target, write_draft
from testlab.programs.original import Original
from testlab.running import lapses
from testlab.running.endings import OVER_BUDGET, Ending
from testlab.running.records import RunRecord
from testlab.suites.suite import Suite
from testlab.support.wording import count

_MOST_TRIED = 20  # of a mutant's killers. A doubt that outlasts those as a rule holds for all
_UNCHECKED = "differ in something that no test here checks"
_UNSET = "read memory that was never set"
_NO_MEMORY = "ask for more memory than testlab gives"
_LEAK = "leak memory"
_JUMP = "leave an object in a way that the sanitizers may miss"
_UNDEFINED = "do something undefined that the sanitizers may miss"
_EXIT = "crash where the test expects the status 1, which the sanitizers also give"
_ALWAYS_STOPPED = {
    Ending.ZERO_DIVISOR,
    Ending.QUOTIENT_OVERFLOW,
    Ending.BAD_SHIFT,
    Ending.BAD_POINTER,
    Ending.BAD_FREE,
    Ending.TRAPPED,
    Ending.STACK_OVERFLOW,
}
_ELEMENT = re.compile(r"element (-?\d+) of (.*), which has (\d+) element")
_BYTES = re.compile(r"(\d+) bytes? at offset (-?\d+) of (.*), which has (\d+) byte")

Killers = Mapping[Mutant, Sequence[str]]  # the names of the tests that kill each


def save_with_claims(matrix: KillMatrix, suite: Suite, path: Path) -> list[str]:
    """The writer of a suite that was generated to kill mutants."""
    program = matrix.mutants.program
    check_target(program, suite, path)
    return write_draft(program, claiming_draft(matrix, suite), path)


def claiming_draft(matrix: KillMatrix, suite: Suite) -> ShortFile:
    """A test is more thorough if a kill needs that. The notes list the kills that may be lost."""
    program = matrix.mutants.program
    short = draft(program, suite)
    killers = _killers(matrix, suite)
    doubts = _doubts(matrix, short, killers)
    unchecked = {m: killers[m] for m, doubt in doubts.items() if doubt in (_UNCHECKED, _JUMP)}
    if unchecked and not suite.is_in_c:
        first = {mutant: names[:1] for mutant, names in unchecked.items()}
        longer = draft(program, suite, thorough={name for (name,) in first.values()})
        lost = _doubts(matrix, longer, first) if longer.file.text != short.file.text else first
        if needed := {name for mutant, (name,) in first.items() if mutant not in lost}:
            short = draft(program, suite, thorough=needed)
            doubts = {m: doubt for m, doubt in doubts.items() if m in lost or m not in first}
    return replace(short, notes=(*short.notes, _note(len(killers), doubts)))


def _killers(matrix: KillMatrix, suite: Suite) -> Killers:
    """Different results come first. What the user's own tests in C kill is no claim of ours."""
    own = {test.name for test in suite.c_tests if test.file != suite.generated_file}
    found = {}
    for mutant in matrix.mutants:
        cells = dict(zip(matrix.names, matrix.rows[mutant.id], strict=True))
        names = [name for name in cells if cells[name] in KILLS and name in suite.names]
        if names and own.isdisjoint(names):
            found[mutant] = sorted(names, key=lambda name: cells[name] != Cell.DIFFERENT)
    return found


def _doubts(matrix: KillMatrix, short: ShortFile, killers: Killers) -> dict[Mutant, str]:
    """Why each mutant may live. Most need just one run, so the other killers wait for that."""
    if not killers:
        return {}
    program = matrix.mutants.program.test_program(short.tests.test_files[0])
    tests = program.suite(list(short.tests))
    original = Original(program, tests, program.pack(tests), list(short.records), {})
    position = {name: tests.names.index(function) for name, function in short.functions.items()}
    mutants = twins(Mutants(matrix.mutants.program, list(killers)), program)
    replayer = Replayer(mutants, original, "schemata")
    twin = dict(zip(killers, mutants, strict=True))
    doubts = dict.fromkeys(killers, "are killed only by a test that is left out")
    for turn in (slice(1), slice(1, _MOST_TRIED)):
        due = {m: [position[name] for name in killers[m] if name in position][turn] for m in doubts}
        requests = [(twin[m], [original.inputs[column] for column in due[m]]) for m in due]
        for mutant, records in zip(due, replayer.records(requests), strict=True):
            found = [
                _doubt(records[original.inputs[column]], original.records[column], short, column)
                for column in due[mutant]
            ]
            if "" in found:
                del doubts[mutant]
            elif _UNCHECKED in found or (found and not turn.start):
                doubts[mutant] = _UNCHECKED if _UNCHECKED in found else found[0]
    return doubts


def _doubt(run: RunRecord, original: RunRecord, short: ShortFile, column: int) -> str:
    """Why a real build may pass this test, or "" if it surely fails."""
    known = {(lapse.kind, lapse.words) for lapse in lapses.read_lapses(original.lapses)}
    new = [one for one in lapses.read_lapses(run.lapses) if (one.kind, one.words) not in known]
    kinds = {lapse.kind for lapse in new}
    unset = [
        lapse.words for lapse in new if lapse.kind in (lapses.UNSET_READ, lapses.HARMLESS_READ)
    ]
    # AddressSanitizer fills a new block much as testlab does, but no local.
    if not run.has_passed and not all(b"allocated" in words for words in unset):
        return _UNSET
    if run.has_passed and lapses.UNSET_READ in kinds:
        return _UNSET
    if lapses.ABSURD_SIZE in kinds:  # which AddressSanitizer stops
        return _EXIT if short.tests.names[column] in short.expecting_failure else ""
    if lapses.NO_MEMORY in kinds:
        return _NO_MEMORY
    if run.ending in OVER_BUDGET or run.is_abort or (run.is_normal and run.status):
        return ""
    if run.is_normal and lapses.LEAK not in kinds:
        return _UNCHECKED
    if short.tests.names[column] in short.expecting_failure:
        return _EXIT
    if run.is_normal:
        return _LEAK if lapses.LEAK in short.lapses else ""
    fault = run.fault.decode(errors="replace")
    if run.ending == Ending.BAD_INDEX:
        return "" if _is_near(fault) else _JUMP
    return "" if run.ending in _ALWAYS_STOPPED or "was freed" in fault else _UNDEFINED


def _is_near(fault: str) -> bool:
    """AddressSanitizer guards the bytes just past any object, and those before a local or a block.

    UndefinedBehaviorSanitizer checks each index of an array, unless that may end a struct.
    """
    if fault.startswith("the index is"):
        return "->" not in fault and "." not in fault
    if found := _ELEMENT.search(fault):
        first, name, size, width, guard = int(found[1]), found[2], int(found[3]), 1, 1
    elif found := _BYTES.search(fault):
        first, name, size, width, guard = int(found[2]), found[3], int(found[4]), int(found[1]), 12
    else:
        return "has no '\\0'" in fault or "an array's length" in fault
    if first < 0:
        return first >= -guard and (" in `" in name or "allocated" in name)
    return first < size + guard and first + width > max(size, 1)  # `malloc(0)` gives a byte


def _note(killed: int, doubts: Mapping[Mutant, str]) -> str:
    claimed = count(killed - len(doubts), "mutant")
    lines = [f"Built with the sanitizers and run under the time limit, these tests kill {claimed}."]
    if doubts:
        lines.append(
            f"Only testlab is sure to see {count(len(doubts), 'more kill')}, of mutants that"
        )
    groups = defaultdict(list)
    for mutant, doubt in doubts.items():
        groups[doubt].append(mutant.id)
    for doubt, ids in groups.items():
        text = f"- {doubt}: {', '.join(ids)}"
        lines += textwrap.wrap(text, 94, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(lines)
