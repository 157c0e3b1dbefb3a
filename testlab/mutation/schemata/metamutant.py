"""The probes that make one program hold every mutant, and record which changes a test reaches.

Each changed expression becomes `testlab_mutant == 7 ? changed : original`, and each changed
statement an `if`.
"""

from collections.abc import Iterable, Sequence

from testlab.c import tree, types
from testlab.c.helpers import Helper
from testlab.c.tree import Expression, FunctionDefinition, Node, Statement, Symbol
from testlab.mutation.schemata.switches import Switches
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe

_TRAP = "testlab_stop(TESTLAB_TRAPPED, 0)"
Choice = tuple[int, str]  # a mutant's number, and its C


class Metamutant(Probe):
    """Writes the switches. Inside a mutant's own code there are none: only one is ever on."""

    def __init__(self, switches: Switches) -> None:
        self._switches, self.assigned = switches, switches.first_values
        self._helpers: dict[str, str] = {}  # the definitions that the current file needs, by name

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        if isinstance(node, tree.Name) and isinstance(node.symbol, Helper):
            return self._helper(node.symbol)
        if writer.is_in_alternative or node not in self._switches.choices:
            return text
        convert = self._switches.conversions.get(node, "")
        choices = [
            (number, f"{convert}({writer.alternative(new, node)})")
            for number, new in self._switches.choices[node]
        ]
        return _switch(choices, f"{convert}({text})")

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if writer.is_in_alternative or node not in self._switches.choices:
            return text
        before, instead = "", ""
        for number, new in self._switches.choices[node]:
            test = f"if (testlab_mutant == {number})"
            if isinstance(new, tree.Block) and not new.braces:  # it only adds a statement
                before += f"{test} {writer.alternative(new.statements[0])}\n"
            else:
                instead += f"{test} {writer.alternative(new)} else\n"
        return before + (f"{instead}{{ {text} }}" if instead else text)

    def first_value(self, writer: UnitWriter, symbol: Symbol) -> str:
        """A static object's initialiser must be constant, so a mutant assigns to it afterwards."""
        text = ""
        for number, path, value in self._switches.first_values.get(symbol, ()):
            part = writer.homes.variable(symbol) + path
            text += f"if (testlab_mutant == {number}) {part} = ({writer.alternative(value)});\n"
        return text

    def alternatives(self, function: FunctionDefinition) -> Iterable[Node]:
        choices = self._switches.choices
        return [new for old in function.walk() for _, new in choices.get(old, ())]

    def file(self, writer: UnitWriter, text: str) -> str:
        helpers, self._helpers = self._helpers, {}
        return "\n".join([*helpers.values(), text])

    def _helper(self, helper: Helper) -> str:
        """The name of a function such as `abs_of`, which has a version for each type."""
        assert isinstance(helper.type, types.Function)
        name = f"testlab_{helper.role}_{helper.type.result}".replace(" ", "_")
        self._helpers[name] = helper.definition(name).replace("__builtin_trap()", _TRAP)
        return name


class Reach(Probe):
    """Sets a flag where a run comes to a change. List it after the switches."""

    def __init__(self, switches: Switches) -> None:
        self._flags, self.flags = switches.flags, len(switches.flags)

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        if node not in self._flags or writer.is_in_alternative:
            return text
        return f"(testlab_reached[{self._flags[node]}] = 1, {text})"

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if node not in self._flags or writer.is_in_alternative:
            return text
        return f"testlab_reached[{self._flags[node]}] = 1; {text}"


def _switch(choices: Sequence[Choice], original: str) -> str:
    """One test tells a run of adjacent numbers from all others, and a binary search picks one."""
    runs: list[list[Choice]] = []
    previous = -1
    for number, text in choices:
        if number != previous + 1:
            runs.append([])
        runs[-1].append((number, text))
        previous = number
    for run in runs:
        first, _ = run[0]
        original = f"(testlab_mutant - {first}u < {len(run)}u ? {_search(run)} : {original})"
    return original


def _search(choices: Sequence[Choice]) -> str:
    middle = len(choices) // 2
    number, text = choices[middle]
    if len(choices) == 1:
        return text
    low, high = _search(choices[:middle]), _search(choices[middle:])
    return f"(testlab_mutant < {number} ? {low}\n: {high})"
