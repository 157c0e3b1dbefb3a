"""Rewrite a unit so that every run of it ends, and ends in the same way each time.

The instrumenter counts steps, checks the operations that C leaves undefined, and gives unset memory
a fixed pattern. All else that a build needs is the work of its probes: see `probes/probe.py`.
"""

import re
from collections.abc import Sequence

from testlab.c import libc, rules, tree, types
from testlab.c.printer import Printer
from testlab.c.source import Sources
from testlab.c.startup import hooks, without_hooks
from testlab.c.tree import Expression, FunctionDefinition, Node, Statement, Symbol
from testlab.c.types import Integer, Pointer, Record
from testlab.running.native.instrumenter import variadics
from testlab.running.native.instrumenter.accesses import CheckedAccesses, is_checked
from testlab.running.native.instrumenter.checked_calls import checked_call
from testlab.running.native.instrumenter.declarations import Declarations, initial, pattern_as
from testlab.running.native.instrumenter.homes import Homes, c_string, is_evaluated_text
from testlab.running.native.instrumenter.kept_text import KeptText
from testlab.running.native.instrumenter.log import Log
from testlab.running.native.instrumenter.operations import operation
from testlab.running.native.instrumenter.results import UsedResults
from testlab.running.native.probes.probe import Probe

LINES_A_FILE = 10_000_000  # the runtime reports a file and a line as one number
_IMPLICIT_INT = re.compile(r"\bregister\s+(?=[\s*]*\w+\s*[,;)\[])")


class Instrumenter(Printer):
    """Writes one unit. `UnitWriter` describes the part of it that probes may use."""

    def __init__(
        self,
        sources: Sources,
        homes: Homes,
        number: int,
        probes: Sequence[Probe],
        log: Log,
        uncounted: str = "",
    ) -> None:
        """A call of the function `uncounted` is no step."""
        self.unit, self.number, self.log = homes.unit, number, log
        self.function: FunctionDefinition | None = None
        self.line = self.position = 0
        self.is_constant = self.is_in_alternative = False
        self.homes = homes
        self._probes, self._uncounted = probes, uncounted
        self._accesses = CheckedAccesses(self)
        self._kept = KeptText(self, self._accesses)
        self._declarations = Declarations(self, self._kept, probes)
        self._files = {file: index * LINES_A_FILE for index, file in enumerate(sources.files)}
        self._replaced: tree.Place | None = None  # of the expression that an alternative stands for
        self._keeps_result = False  # whether a probe has looked at this function's result
        self._results = UsedResults(homes)

    def text(self) -> str:
        """The unit, followed by the two functions that the runtime calls before any test."""
        code = "\n".join([self._item(item) for item in self.unit.items])
        code = without_hooks(code) if hooks([self.unit]) else code
        for probe in self._probes:
            code = probe.file(self, code)
        set_up = self._declarations.set_up() + "".join(p.set_up(self) for p in self._probes)
        return (  # only now are all the literals known that need a home
            f"{self.homes.declarations()}{code}\n"
            f"void testlab_move_in{self.number}(void) {{ {self.homes.moving_in()} }}\n"
            f"void testlab_set_up{self.number}(void) {{ {set_up} }}\n"
        )

    def alternative(self, node: Node, old: Node | None = None) -> str:
        outer = self.is_in_alternative, self._replaced
        self.is_in_alternative = True
        if old:
            self._move_to(old)
            self._replaced = old.place
        if isinstance(node, Expression):
            with self._results.inside(node):
                text = self.expression(node)
        else:
            assert isinstance(node, Statement)
            text = f"{{ {local_labels(node)}{self.statement(node)} }}"
        self.is_in_alternative, self._replaced = outer
        return text

    def _item(self, item: Node) -> str:
        if isinstance(item, FunctionDefinition):
            return self._replacement(item) or self.definition(item, item.header)
        assert isinstance(item, tree.Declaration)
        return self._declarations.at_file_scope(item)

    def _replacement(self, node: Node) -> str | None:
        for probe in self._probes:
            if text := probe.replace(self, node):
                return text
        return None

    def _move_to(self, node: Node) -> None:
        place, replaced = node.place, self._replaced
        if not place or place.extent.file not in self._files:
            return
        # An operand that a mutant takes from another line counts as on the line of the change.
        if not replaced or replaced.first <= place.first <= replaced.last:
            self.line = self._files[place.extent.file] + place.extent.line
            self.position = place.first

    def _step(self) -> str:
        return f"TESTLAB_STEP({self.line});"

    # Functions

    def definition(self, node: FunctionDefinition, header: str) -> str:
        self._move_to(node)
        self.homes.leave()
        header = self._kept.sizes(without_register(header), node.body.origin.first)
        self.function, self._keeps_result = node, False
        self._results.enter(node)
        alternatives = [new for probe in self._probes for new in probe.alternatives(node)]
        self.homes.enter(node, [node.body, *alternatives])
        step = "" if node.name == self._uncounted else self._step()
        parameters = self._declarations.enter(node)
        entering = "".join(probe.entering(self, node) for probe in reversed(self._probes))
        statements = self.block(node.body)[1:-1]
        typedef = _result_typedef(node) if self._keeps_result else ""
        body = f"{{{typedef}{entering}{statements}{self._leaving(None)}}}\n"
        body += self._missing_return(node)
        self.function = None
        owes = "TESTLAB_OWES_RESULT;" if isinstance(node.result, Integer) else ""
        prologue = owes + variadics.counters(node) + self.homes.prologue()
        return f"{header} {{ {prologue}{step}{parameters}\n{body} }}"

    def returning(self, node: tree.Return) -> str:
        function = self.function
        assert function
        if not node.value:
            leaving, text = self._leaving(None), self._missing_return(function)
            return f"{{ {leaving} {text} }}" if leaving else text
        value, type = self.expression(node.value), function.result.unqualified()
        result = None if type == types.VOID else Symbol("testlab_result", type, "variable")
        leaving = self._leaving(result)
        if not leaving:
            return f"return {value};"
        if not result:
            return f"{{ ({value}); {leaving} return; }}"
        self._keeps_result = True
        declared = "testlab_returned" if _result_typedef(function) else "__auto_type"
        return f"{{ {declared} {result.name} = ({value}); {leaving} return {result.name}; }}"

    def _leaving(self, result: Symbol | None) -> str:
        return "".join([probe.leaving(self, result) for probe in self._probes])

    def _missing_return(self, function: FunctionDefinition) -> str:
        """What a function does if it ends without a result."""
        result = function.result
        if result.unqualified() == types.VOID:
            return "return;"
        if function.name == "main" and isinstance(result, Integer):
            return "return 0;"
        words = c_string(f"the result of `{function.name}`")
        line = self.line - self.line % LINES_A_FILE + function.origin.extent.line
        note = f"TESTLAB_WITHHOLD({words}, {line});" if isinstance(result, Integer) else ""
        pattern = "0xFEFEFEFEFEFEFEFE"
        if not self._is_procedure(function):
            note, pattern = f"{note} testlab_no_result({words}, {line});", "testlab_pattern"
        match result:
            case Integer() | Pointer():
                return f"{{ {note} return {pattern_as(result, pattern)}; }}"
            case types.Real(name=spelt) | Record(layout=types.Layout(name=str(spelt))):
                if any(parameter.name == spelt for parameter in function.parameters):
                    spelt = _result_type(function)
                fill = f"__builtin_memset(&testlab_r, (char){pattern}, sizeof testlab_r)"
                return f"{{ {note} {spelt} testlab_r; {fill}; return testlab_r; }}"
        return ""

    def _is_procedure(self, function: FunctionDefinition) -> bool:
        """Whether only tests call it, and it never gives a result, as old C says `void`."""
        if any(isinstance(node, tree.Return) and node.value for node in function.walk()):
            return False
        everything = (node for item in self.unit.items for node in item.walk())
        names = (node for node in everything if isinstance(node, tree.Name))
        return not any(name.symbol is function.symbol for name in names)

    # Statements

    def statement(self, node: Statement) -> str:
        self._move_to(node)
        if replacement := self._replacement(node):
            text = replacement
        elif isinstance(node, tree.Declaration):
            text = self._declarations.in_function(node)
        elif isinstance(node, tree.Label | tree.Case):
            text = super().statement(node) + self._declarations.after_label(node)
        elif isinstance(node, tree.Jump) and node.keyword == "goto":
            text = f"{{ {self._step()} {super().statement(node)} }}"
        else:
            text = super().statement(node)
        for probe in self._probes:
            text = probe.statement(self, node, text)
        return text

    def loop_body(self, node: tree.Loop) -> str:
        return f"{{ {self._step()} {self.statement(node.body)} }}"

    # Expressions

    def expression(self, node: Expression) -> str:
        if self.is_constant:
            return self.unprobed(node)
        text = self._replacement(node) or self.unprobed(node)
        for probe in self._probes:
            text = probe.expression(self, node, text)
        return text

    def unprobed(self, node: Expression) -> str:
        if isinstance(node, tree.Name) and self.homes.is_library(node.symbol):
            return libc.stand_in(node.symbol.name)
        if self.is_constant:
            return super().expression(node)
        self._move_to(node)
        match node:
            case _ if is_checked(node):
                return self._accesses.read(node)
            case tree.Name():
                return self._accesses.named(node)
            case tree.String():
                return self.homes.literal(node)
            case tree.Element():
                return f"{node.designator} {initial(self, node, node.value)}"
            case tree.Binary() if node.operator in rules.ASSIGNMENTS and is_checked(node.left):
                return self._results.stored(node.right, self._accesses.change(node, node.left))
            case tree.Unary(operator="++" | "--") if is_checked(node.operand):
                return self._accesses.change(node, node.operand)
            case tree.Unary(operator="&") if is_checked(node.operand):
                return self._accesses.address(node.operand)
            case tree.Binary(operator="+" | "-", type=Pointer()):
                return self._accesses.moved(node)
            case tree.Binary():
                return operation(self, node) or super().expression(node)
            case tree.Call():
                library_call = checked_call(self, node)
                text = library_call or variadics.counted_call(node, super().expression(node))
                return self._results.call(node, text)
            case tree.Cast(type=types.Void(), operand=tree.Name()):
                return "(void)0"  # which only says that the variable is not used
            case tree.Cast():
                type_name = self._kept.sizes(node.type_name, self.position)
                return f"({type_name}){self.operand(node, node.operand)}"
            case tree.Opaque():
                rewrite = self._kept.code if is_evaluated_text(node) else self._kept.sizes
                text = rewrite(node.text, self.position)
                return variadics.counted_use(self.function, node, text, self.line)
            case tree.StatementExpression():
                return f"({{ {local_labels(node)}{self.block(node.body)[1:]})"
        return super().expression(node)


def without_register(header: str) -> str:
    """A function's header, such that its parameters have addresses."""
    return re.sub(r"\bregister\b", "", _IMPLICIT_INT.sub("int ", header))


def local_labels(node: Node) -> str:
    """Declare the labels inside a node as local, so that it can be written out twice."""
    names = [label.name for label in node.walk() if isinstance(label, tree.Label)]
    return f"__label__ {', '.join(names)}; " if names else ""


def _result_typedef(function: FunctionDefinition) -> str:
    """A name for the type of a function's result, unless a parameter hides the function."""
    is_hidden = any(parameter.name == function.name for parameter in function.parameters)
    return "" if is_hidden else f"typedef {_result_type(function)} testlab_returned;"


def _result_type(function: FunctionDefinition) -> str:
    parameters = ", ".join(parameter.name for parameter in function.parameters)
    return f"__typeof__({function.name}({parameters}))"
