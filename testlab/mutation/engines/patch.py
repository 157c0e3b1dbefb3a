"""The `patch` engine, after Krauser: compile once, and patch one function before each run.

A function with mutants becomes a call through a slot. Its own body and each mutant's changed copy
are compiled side by side, and to apply a patch is to put that copy in the slot.
"""

import re
from collections import defaultdict

from testlab.c import tree, types
from testlab.c.rewriting import changed
from testlab.c.tree import FunctionDefinition, Node
from testlab.mutation.engines.refusal import completed
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.rows import OVERFLOW, in_parallel
from testlab.mutation.schemata.switches import Switches, can_switch
from testlab.mutation.table import Cell
from testlab.programs.original import Original
from testlab.running.batch import Job
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe
from testlab.running.runner import Runner
from testlab.support.errors import UnsupportedError
from testlab.support.system import batched, cores

Patches = dict[FunctionDefinition, dict[int, FunctionDefinition]]  # by the mutant's number
_OVERFLOWS = "the stack overflows, and calls through a slot may be the cause"
_OWN_NAME = ("__func__", "__FUNCTION__")
# `...` cannot be passed on, so a variadic function's copies take a `va_list` in its place.
_REST = "__builtin_va_list testlab_rest"
_FROM_REST = "#define __builtin_va_start(list, last) __builtin_va_copy(list, testlab_rest)"


def fill(mutants: Mutants, original: Original) -> list[str]:
    # A global's first value is in no function. It is patched by assignment, as in the metamutant.
    data = Switches(mutant for mutant in mutants if not mutant.function)
    numbers = dict(data.numbers)
    patches: Patches = defaultdict(dict)
    for mutant in mutants:
        if mutant.sites and mutant.sites.function and can_switch(mutant):
            number = numbers[mutant.id] = len(numbers) + 1
            for function in mutant.sites.roots:
                assert isinstance(function, FunctionDefinition)
                patches[function][number] = changed(function, mutant.trees)
    runner, tests = Runner(mutants.program, [Slots(patches), Metamutant(data)]), original.batch

    def patch_and_run(group: list[int]) -> list[bytes]:
        return runner.judge(tests, [Job(tests.every_test, number) for number in group])

    rows = in_parallel("Patching", patch_and_run, batched([0, *numbers.values()], 4 * cores()))
    _check_unpatched(original, rows[0].decode())
    found = {id: rows[number].decode() for id, number in numbers.items()}
    refused = {mutant.id: _reason(mutant) for mutant in mutants if mutant.id not in found}
    refused |= {id: _OVERFLOWS for id, row in found.items() if OVERFLOW in row}
    return completed("patch", mutants, original, found, refused)


def _check_unpatched(original: Original, row: str) -> None:
    for test, cell in zip(original.suite, row, strict=True):
        if cell != Cell.SURVIVED:
            raise UnsupportedError(
                f"The engine patch cannot run this program. With no patch applied, test "
                f"{test.name} ends otherwise, so it depends on how memory is laid out. "
                "Use the engine compile."
            )


def _reason(mutant: Mutant) -> str:
    what = "may alter a type or a constant object" if mutant.trees else "is known only as text"
    return f"the change at {mutant.file}:{mutant.line} {what}"


class Slots(Probe):
    """Writes a patched function as a call through its slot, followed by all of its copies."""

    def __init__(self, patches: Patches) -> None:
        self._patches = patches

    def replace(self, writer: UnitWriter, node: Node) -> str | None:
        if isinstance(node, tree.Block) and not node.braces:  # a label or a trap, and a statement
            return " ".join(map(writer.statement, node.statements))
        if not isinstance(node, FunctionDefinition) or node not in self._patches:
            return None
        lines = [_call_through_slot(node), _FROM_REST if _is_variadic(node) else ""]
        lines += [f'#define {macro} "{node.name}"' for macro in _OWN_NAME]
        # Each copy has its own statics, which does no harm, since only one runs in a process.
        for number, copy in {0: node, **self._patches[node]}.items():
            lines.append(writer.definition(copy, _renamed(copy, f"testlab_{node.name}_{number}")))
        lines += [f"#undef {macro}" for macro in ("__builtin_va_start", *_OWN_NAME)]
        return "\n".join(lines)

    def set_up(self, writer: UnitWriter) -> str:
        text = ""
        for function in writer.unit.functions:
            if function in self._patches:
                apply = f"testlab_{function.name}_slot = testlab_{function.name}_"
                text += f"\n{apply}0;"
                for number in self._patches[function]:
                    text += f"\nif (testlab_mutant == {number}) {apply}{number};"
        return text


def _call_through_slot(node: FunctionDefinition) -> str:
    includes, _, header = node.header.rpartition("\n")
    shape, slot = f"testlab_{node.name}_shape", f"testlab_{node.name}_slot"
    arguments, start = [parameter.name for parameter in node.parameters], ""
    if _is_variadic(node):
        start = f"{_REST}; __builtin_va_start(testlab_rest, {arguments[-1]}); "
        arguments.append("testlab_rest")
    return (
        f"{includes}\n"
        f"{_renamed(node, shape)} {{}}\n"  # so that any header, however old, gives a type
        f"static __typeof__({shape}) *{slot};\n"
        f"{header} {{ {start}return {slot}({', '.join(arguments)}); }}"
    )


def _is_variadic(node: FunctionDefinition) -> bool:
    return isinstance(node.symbol.type, types.Function) and node.symbol.type.variadic


def _renamed(node: FunctionDefinition, name: str) -> str:
    """The header of a static function that takes and gives the same."""
    header = node.own_header
    pattern = rf"(?<![\w$]){re.escape(node.name)}(?=[ )]*\()"
    before, after = re.split(pattern, header, maxsplit=1)
    if _is_variadic(node):
        after = re.sub(r"\.\.\.(?= \)[^.]*$)", _REST, after)
    return "static " + re.sub(r"\b(static|extern)\b", "", before) + name + after
