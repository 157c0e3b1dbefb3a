"""The `patch` engine, after Krauser: compile once, and patch one function before each run.

A function with mutants becomes a call through a slot. Its own body and each mutant's changed copy
are compiled side by side, and to apply a patch is to put that copy in the slot.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from testlab.c import libc, tree, types
from testlab.c.rewriting import changed
from testlab.c.tree import FunctionDefinition, Statement
from testlab.c.unit import Unit
from testlab.mutation.engines.refusal import completed
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches, can_switch
from testlab.programs.original import Original
from testlab.programs.program import Program
from testlab.running.batch import Job
from testlab.running.native.build import build
from testlab.running.runner import Runner
from testlab.support.errors import UnsupportedError
from testlab.support.system import Threads, batched, cores, progress

Patches = dict[FunctionDefinition, dict[int, FunctionDefinition]]  # by the mutant's number
_OVERFLOW = "the stack overflows, and calls through a slot may be the cause"
_OWN_NAME = ("__func__", "__FUNCTION__")
# `...` cannot be passed on, so a variadic function's copies take a `va_list` in its place.
_REST = "__builtin_va_list testlab_rest"
_FROM_REST = "#define __builtin_va_start(list, last) __builtin_va_copy(list, testlab_rest)"


def fill(mutants: Mutants, original: Original) -> list[str]:
    program = mutants.program
    # A global's first value is in no function. It is patched by assignment, as in the metamutant.
    data = Switches(mutant for mutant in mutants if not mutant.function)
    numbers = dict(data.numbers)
    patches: Patches = defaultdict(dict)
    for mutant in mutants:
        if can_switch(mutant) and mutant.sites and (function := mutant.sites.function):
            number = numbers[mutant.id] = len(numbers) + 1
            patches[function][number] = changed(function, mutant.trees)
    writers = [Patcher(program, unit, data, patches) for unit in program.units]
    runner = Runner(program, build(writers, program.interface, len(data.probes)))

    jobs = [Job(original.batch.every_test, n) for n in (0, *numbers.values())]
    batches = batched(jobs, 4 * cores())
    rows: list[str] = []
    with Threads() as pool, progress("Patching", len(jobs), "mutants") as advance:
        for batch in pool.map(partial(runner.judge, original.batch), batches):
            rows += map(bytes.decode, batch)
            advance(len(batch))
    for test, cell in zip(original.suite, rows[0], strict=True):
        if cell != ".":
            raise UnsupportedError(
                f"The engine patch cannot run this program. With no patch applied, test "
                f"{test.name} ends otherwise, so it depends on how memory is laid out. "
                "Use the engine compile."
            )
    found = dict(zip(numbers, rows[1:], strict=True))
    refused = {m.id: _reason(m) for m in mutants if m.id not in found}
    refused |= {id: _OVERFLOW for id, row in found.items() if "S" in row}
    return completed("patch", mutants, original, found, refused)


def _reason(mutant: Mutant) -> str:
    what = "may alter a type or a constant object" if mutant.trees else "is known only as text"
    return f"the change at {mutant.file}:{mutant.line} {what}"


class Patcher(Metamutant):
    def __init__(self, program: Program, unit: Unit, data: Switches, patches: Patches) -> None:
        super().__init__(program.sources, unit, libc.defined_names(program.units), data)
        self.patches = {each: patches[each] for each in unit.functions if each in patches}
        self._copy = ""  # the name of the copy that is being written

    def _definition(self, node: FunctionDefinition) -> str:
        if node not in self.patches:
            return super()._definition(node)
        includes, _, header = node.header.rpartition("\n")
        shape, slot = f"testlab_{node.name}_shape", f"testlab_{node.name}_slot"
        arguments, start = [each.name for each in node.parameters], ""
        if _is_variadic(node):
            start = f"{_REST}; __builtin_va_start(testlab_rest, {arguments[-1]}); "
            arguments.append("testlab_rest")
        return "\n".join(
            [
                includes,
                f"{_renamed(node, shape)} {{}}",  # so that any header, however old, gives a type
                f"static __typeof__({shape}) *{slot};",
                f"{header} {{ {start}return {slot}({', '.join(arguments)}); }}",
                _FROM_REST * _is_variadic(node),
                *(f'#define {each} "{node.name}"' for each in _OWN_NAME),
                *self._copies(node),
                *(f"#undef {each}" for each in ("__builtin_va_start", *_OWN_NAME)),
            ]
        )

    def _copies(self, node: FunctionDefinition) -> Iterable[str]:
        """Each has its own statics, which does no harm, since only one runs in a process."""
        for number, copy in {0: node, **self.patches[node]}.items():
            self._copy = f"testlab_{node.name}_{number}"
            yield super()._definition(copy)
        self._copy = ""

    def header(self, node: FunctionDefinition) -> str:
        return _renamed(node, self._copy) if self._copy else super().header(node)

    def statement(self, node: Statement) -> str:
        if isinstance(node, tree.Block) and not node.braces:  # a label or a trap, and a statement
            return " ".join(map(self.statement, node.statements))
        return super().statement(node)

    def set_up(self) -> str:
        lines = [super().set_up()]
        for function, copies in self.patches.items():
            apply = f"testlab_{function.name}_slot = testlab_{function.name}_"
            lines.append(f"{apply}0;")
            lines += (f"if (testlab_mutant == {number}) {apply}{number};" for number in copies)
        return "\n".join(lines)


def _is_variadic(node: FunctionDefinition) -> bool:
    return isinstance(node.symbol.type, types.Function) and node.symbol.type.variadic


def _renamed(node: FunctionDefinition, name: str) -> str:
    """The header of a static function that takes and gives the same."""
    header = node.header.rpartition("\n")[2]
    pattern = rf"(?<![\w$]){re.escape(node.name)}(?=[ )]*\()"
    before, after = re.split(pattern, header, maxsplit=1)
    if _is_variadic(node):
        after = re.sub(r"\.\.\.(?= \)[^.]*$)", _REST, after)
    return "static " + re.sub(r"\b(static|extern)\b", "", before) + name + after
