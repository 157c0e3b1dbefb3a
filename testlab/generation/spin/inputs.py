"""The integers that a test gives, and the test that some values of them stand for."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from testlab.c import tree
from testlab.c.arithmetic import constant_value
from testlab.c.tree import Expression, Symbol
from testlab.c.types import INT, Array, Integer, Record, Type
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.memory import Location, Memory, refusal
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.written import make_call

MAX_WORDS = 100
_PADDED_NUMBERS = re.compile(r'"(?:%d|\s|\\[nt])*"')


class PromelaInput(NamedTuple):
    label: str  # as C writes it
    type: Integer
    code: PromelaExpression


class Inputs:
    """A function's are its parameters. Those of `main` are the numbers that it reads.

    `chosen` are globals whose first values SPIN chooses too, though no test can set them.
    """

    def __init__(self, program: Program, memory: Memory, chosen: Sequence[Symbol]) -> None:
        self._program, self._memory = program, memory
        self._function = program.entry_graph.function
        self._is_main = program.interface.is_main
        self.all: list[PromelaInput] = []
        self.set_up: list[str] = []
        self.count: PromelaInput | None = None  # argc, which `main` may change
        self.words: dict[int, PromelaInput] = {}
        self.numbers: list[PromelaInput] = []  # on standard input
        parameters = self._function.parameters
        if not self._is_main:
            for symbol in (*parameters, *chosen):
                self.all += _inputs(memory.variable(symbol, self._function), symbol.name)
        elif parameters:
            argc = memory.variable(parameters[0], self._function).code
            self.count = PromelaInput(parameters[0].name, INT, argc)
            self.all.append(self.count)
            self._given = memory.place("given", "words_given", INT).code
            self.set_up.append(f"{self._given} = {argc}")

    def word(self, call: tree.Call) -> tuple[PromelaExpression, PromelaExpression] | None:
        """For `atoi(argv[2])`: whether the word is missing, and its value."""
        match call:
            case tree.Call(
                callee=tree.Name(symbol=tree.Symbol(name="atoi")),
                arguments=(tree.Index(array=tree.Name(symbol=argv), index=index),),
            ) if self._is_main and argv in self._function.parameters[1:2]:
                number = constant_value(index)
            case _:
                return None
        if not (isinstance(number, int) and 0 < number <= MAX_WORDS):
            raise refusal(f"an index of {argv.name} but a constant from 1 to {MAX_WORDS}", call)
        if number not in self.words:
            code = self._memory.place(("word", number), f"{argv.name}_{number}", INT).code
            self.words[number] = PromelaInput(f"atoi({argv.name}[{number}])", INT, code)
            self.all.append(self.words[number])
        return pml.infix(self._given, "<=", pml.literal(number)), self.words[number].code

    def scanned(self, call: tree.Call) -> list[Expression]:
        """The objects that `scanf("%d %d", &a, &b)` sets. Empty for any other use of `scanf`."""
        format, *pointers = call.arguments or [call]
        addresses = [p for p in pointers if isinstance(p, tree.Unary) and p.operator == "&"]
        targets = [address.operand for address in addresses if address.operand.type == INT]
        text = format.text if isinstance(format, tree.String) else ""
        is_plain = _PADDED_NUMBERS.fullmatch(text) and text.count("%") == len(pointers)
        return targets if self._is_main and is_plain and len(targets) == len(pointers) else []

    def next_number(self) -> tuple[PromelaExpression, PromelaExpression, PromelaExpression]:
        """Whether standard input has another, that number, and the count of those read.

        It holds as many as the program's calls of `scanf` have targets, and then ends.
        """
        nodes = (node for graph in self._program.graphs.values() for node in graph.function.walk())
        count = sum(len(self.scanned(node)) for node in nodes if isinstance(node, tree.Call))
        numbers = self._memory.place("numbers", "numbers", Array(INT, count))
        read = self._memory.place("read", "numbers_read", INT).code
        if not self.numbers:
            self.numbers = _inputs(numbers, "stdin")
            self.all += self.numbers
        return pml.infix(read, "<", pml.literal(count)), numbers.element(read).code, read

    def test(self, values: Sequence[int]) -> Test:
        """`values` are those of `all`, as Promela holds them."""
        pairs = zip(self.all, values, strict=True)
        given = {input: input.type.wrap(value) for input, value in pairs}
        arguments: dict[str, Any]
        if self._is_main:
            words = map(self.words.get, range(1, given[self.count] if self.count else 1))
            arguments = {
                "args": [str(given[word] if word else 0) for word in words],
                "stdin": "".join(f"{given[number]}\n" for number in self.numbers),
            }
        else:
            left = list(given.values())
            parameters = self._function.parameters
            arguments = {symbol.name: _take(symbol.type, left) for symbol in parameters}
        return Test("counterexample", (make_call(self._program.interface, (), arguments),))


def _inputs(place: Location, name: str) -> list[PromelaInput]:
    return [PromelaInput(cell.path, cell.type, cell.code) for cell in place.cells(name)]


def _take(type: Type, values: list[int]) -> Any:
    if isinstance(type, Array):
        return [_take(type.element, values) for _ in range(type.length or 0)]
    if isinstance(type, Record):
        return {field.name: _take(field.type, values) for field in type.fields()}
    return values.pop(0)
