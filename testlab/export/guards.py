"""The C that keeps each checked local's last value in an exported test."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from testlab.c.tree import Symbol
from testlab.c.types import Array
from testlab.suites.variables import Variable

_STATES = {"never": "TESTLAB_SET", "pattern": "TESTLAB_ASK", "flag": "TESTLAB_UNSET"}


class GuardWriter:
    """Writes the C around the watched locals."""

    def __init__(self, variables: Iterable[tuple[int, Variable]]) -> None:
        self.copies = {
            variable: f"testlab_{re.sub(r'[^A-Za-z0-9]+', '_', variable.name)}_{number}"
            for number, variable in variables
            if variable.function
        }
        self._parts: dict[Symbol | None, list[Variable]] = defaultdict(list)
        for variable in self.copies:
            self._parts[variable.symbol].append(variable)

    def definitions(self) -> str:
        lines = [Path(__file__).with_name("guards.h").read_text()]
        for variable, copy in self.copies.items():
            type, lengths = variable.type, ""
            while isinstance(type, Array):
                lengths += f"[{type.length}]"
                type = type.element
            fields = f"char testlab_is_set; {type} testlab_value{lengths};"
            lines.append(f"static struct {{ {fields} }} {copy};")
        return "\n".join(lines) + "\n"

    def after(self, symbols: Iterable[Symbol]) -> str:
        """What follows the declaration of these."""
        text = ""
        for symbol in symbols:
            for part in self._parts.get(symbol, ()):
                name, state = part.root + part.path, _STATES[part.unset]
                text += f" TESTLAB_WATCH({name}, {self.copies[part]}, {state});"
        return text

    def assigned(self, symbol: Symbol) -> str:
        """What stands for a variable where it is assigned to, if its guard must be told."""
        flagged = [part for part in self._parts.get(symbol, ()) if part.unset == "flag"]
        return "".join(f"TESTLAB_ASSIGNED({part.root}, {self.copies[part]})" for part in flagged)

    def forgetting(self) -> str:
        """What ends a call. A static keeps its value for the next."""
        passing = (
            copy
            for variable, copy in self.copies.items()
            if variable.symbol and variable.symbol.is_automatic
        )
        return "".join(f"    {copy}.testlab_is_set = 0;\n" for copy in passing)
