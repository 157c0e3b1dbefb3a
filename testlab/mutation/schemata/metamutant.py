"""Mutant schemata (Untch, Offutt and Harrold, 1993): one program that holds every mutant.

Each changed expression becomes `testlab_mutant == 7 ? changed : original`, and each changed
statement an `if`. Probes record which of those a test reaches.
"""

import re
from collections.abc import Iterable, Sequence

from testlab.c import tree, types
from testlab.c.helpers import Helper
from testlab.c.source import Sources
from testlab.c.tree import Expression, Node, Statement, Symbol
from testlab.c.unit import Unit
from testlab.mutation.schemata.switches import Switches
from testlab.running.native.instrumenter.instrumenter import Instrumenter, local_labels

_TRAP = "testlab_stop(TESTLAB_TRAPPED, 0)"


class Metamutant(Instrumenter):
    def __init__(
        self, sources: Sources, unit: Unit, defined: frozenset[str], switches: Switches
    ) -> None:
        super().__init__(sources, unit, defined)
        self.switches = switches
        self._helpers: dict[str, str] = {}
        self._is_mutated = False  # inside a mutant's own code, where nothing is switched
        self._site: tree.Place | None = None  # of the expression that is being replaced

    def text(self) -> str:
        code = super().text()
        return "\n".join([*self._helpers.values(), code])

    def code_of(self, node: tree.FunctionDefinition) -> Iterable[Node]:
        choices = self.switches.choices
        return [node.body, *(new for old in node.walk() for _, new in choices.get(old, ()))]

    def _move_to(self, node: Node) -> None:
        """An operand that a mutant takes from another line stands on the line of the change."""
        site, place = self._site, node.place
        if not site or (place and site.first <= place.first <= site.last):
            super()._move_to(node)

    def _replacing(self, old: Node, new: Node) -> str:
        self._move_to(old)
        outer, self._site = self._site, old.place
        text = self._mutated(new)
        self._site = outer
        return text

    def _mutated(self, node: Node) -> str:
        outer, self._is_mutated = self._is_mutated, True
        if isinstance(node, Statement):
            text = f"{{ {local_labels(node)}{self.statement(node)} }}"
        else:
            assert isinstance(node, Expression)
            text = self.expression(node)
        self._is_mutated = outer
        return text

    def expression(self, node: Expression) -> str:
        if isinstance(node, tree.Name) and isinstance(helper := node.symbol, Helper):
            assert isinstance(helper.type, types.Function)
            name = f"testlab_{helper.role}_{helper.type.result}".replace(" ", "_")
            self._helpers[name] = helper.definition(name).replace("__builtin_trap()", _TRAP)
            return name
        text = super().expression(node)
        if self._is_mutated:
            return self.switched(node, text)
        if choices := self.switches.choices.get(node):
            convert = self.switches.conversions.get(node, "")
            written = [(n, f"{convert}({self._replacing(node, new)})") for n, new in choices]
            text = _switched(written, f"{convert}({text})")
        text = self.switched(node, text)
        return f"({probe}, {text})" if (probe := self._probe(node)) else text

    def statement(self, node: Statement) -> str:
        text = super().statement(node)
        if self._is_mutated or node not in self.switches.choices:
            return text
        before, instead = "", ""
        for number, new in self.switches.choices[node]:
            test = f"if (testlab_mutant == {number})"
            if isinstance(new, tree.Block) and not new.braces:  # it only adds a statement
                before += f"{test} {self._mutated(new.statements[0])}\n"
            else:
                instead += f"{test} {self._mutated(new)} else\n"
        text = before + (f"{instead}{{ {text} }}" if instead else text)
        return f"{self._probe(node)}; {self.switched(node, text)}"

    def switched(self, node: Node, text: str) -> str:
        """A subclass may add to a node's text here, outside the switch among its mutants."""
        return text

    def _probe(self, node: Node) -> str:
        number = self.switches.probes.get(node)
        return "" if number is None else f"testlab_reached[{number}] = 1"

    # A static object's initialiser must be constant, so DSA assigns to it before the first test.

    def static_object(self, symbol: Symbol) -> str:
        assignments = (
            f"if (testlab_mutant == {number}) {self.variable(symbol)}{path} = "
            f"({self._mutated(value)});\n"
            for number, path, value in self.switches.initial.get(symbol, ())
        )
        return "".join(assignments) + super().static_object(symbol)

    def specifiers(self, node: tree.Declaration) -> str:
        text = super().specifiers(node)
        is_assigned = any(each.symbol in self.switches.initial for each in node.declarators)
        return _without_const(text) if is_assigned else text

    def declarator(self, node: tree.Declarator) -> str:
        text = super().declarator(node)
        if node.symbol in self.switches.initial:
            return _without_const(node.text) + text.removeprefix(node.text)
        return text


def _without_const(text: str) -> str:
    headers, newline, own = text.rpartition("\n")
    return headers + newline + re.sub(r"\bconst\b", "", own)


def _switched(choices: Sequence[tuple[int, str]], original: str) -> str:
    """One test tells a site's mutants from all others, and a binary search picks among them."""
    runs: list[list[tuple[int, str]]] = []
    for number, text in choices:
        if not runs or number != runs[-1][-1][0] + 1:
            runs.append([])
        runs[-1].append((number, text))
    for run in runs:
        is_here = f"testlab_mutant - {run[0][0]}u < {len(run)}u"
        original = f"({is_here} ? {_search(run)} : {original})"
    return original


def _search(choices: Sequence[tuple[int, str]]) -> str:
    if len(choices) == 1:
        return choices[0][1]
    middle = len(choices) // 2
    low, high = _search(choices[:middle]), _search(choices[middle:])
    return f"(testlab_mutant < {choices[middle][0]} ? {low}\n: {high})"
