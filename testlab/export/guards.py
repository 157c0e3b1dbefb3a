"""The C that keeps each checked local's last value in an exported test."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from testlab.c.tree import Symbol
from testlab.c.types import Array
from testlab.suites.variables import Variable

_STATES = {"never": "TESTLAB_SET", "pattern": "TESTLAB_ASK", "flag": "TESTLAB_UNSET"}


class Guards:
    """The C around the watched locals."""

    def __init__(self, variables: Iterable[tuple[int, Variable]]) -> None:
        self.copies = {
            each: f"testlab_{re.sub(r'[^A-Za-z0-9]+', '_', each.name)}_{number}"
            for number, each in variables
            if each.function
        }
        self._parts: dict[Symbol | None, list[Variable]] = defaultdict(list)
        for each in self.copies:
            self._parts[each.symbol].append(each)

    def definitions(self) -> str:
        lines = [Path(__file__).with_name("guards.h").read_text()]
        for each, copy in self.copies.items():
            type, lengths = each.type, ""
            while isinstance(type, Array):
                lengths += f"[{type.length}]"
                type = type.element
            fields = f"char testlab_is_set; {type} testlab_value{lengths};"
            lines.append(f"static struct {{ {fields} }} {copy};")
        return "\n".join(lines) + "\n"

    def after(self, symbols: Iterable[Symbol]) -> str:
        """What follows the declaration of these."""
        return "".join(
            f" TESTLAB_WATCH({v.root}{v.path}, {self.copies[v]}, {_STATES[v.unset]});"
            for symbol in symbols
            for v in self._parts.get(symbol, ())
        )

    def assigned(self, symbol: Symbol) -> str:
        """What stands for a variable where it is assigned to, if its guard must be told."""
        flagged = [each for each in self._parts.get(symbol, ()) if each.unset == "flag"]
        return "".join(f"TESTLAB_ASSIGNED({v.root}, {self.copies[v]})" for v in flagged)

    def forgetting(self) -> str:
        """What ends a call. A static keeps its value for the next."""
        passing = (copy for v, copy in self.copies.items() if v.symbol and v.symbol.is_automatic)
        return "".join(f"    {copy}.testlab_is_set = 0;\n" for copy in passing)
