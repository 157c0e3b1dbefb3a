"""A mutant, and a collection of them."""

import difflib
import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from testlab.c.edits import Edit
from testlab.c.source import Sources, encode, printable
from testlab.c.tree import Node
from testlab.c.unit import translate
from testlab.mutation.operators.sites import Sites
from testlab.programs.program import Program
from testlab.running.result import Result
from testlab.suites.values import Value
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, unknown
from testlab.support.system import common, replacing
from testlab.support.wording import clipped, count, first_few

if TYPE_CHECKING:
    import pandas

_SHOWN = 20
FIELDS = ("id", "operator", "function", "file", "line", "column", "original", "replacement")


@dataclass(frozen=True, repr=False)
class Mutant(Displayable):
    """The program with one small change. It can be called and run like the program itself."""

    id: str
    operator: str
    function: str  # empty for a change outside any function
    program: Program
    edit: Edit
    # The same change as trees, for the metamutant. Without them the mutant is compiled alone.
    sites: Sites | None = field(default=None, compare=False)
    trees: dict[Node, Node] = field(default_factory=dict, compare=False)

    @property
    def file(self) -> str:
        return self.edit.span.file.name

    @property
    def line(self) -> int:
        return self.edit.span.line

    @property
    def column(self) -> int:
        return self.edit.span.column

    @property
    def original(self) -> str:
        return printable(self.edit.span.text)

    @property
    def replacement(self) -> str:
        return printable(self.edit.text)

    @property
    def source(self) -> str:
        """The whole changed file."""
        return printable(self.edit.applied().text)

    @property
    def diff(self) -> str:
        """The change as a unified diff."""
        old = self.edit.span.file.typed_lines
        new = replace(self.edit, prelude="").applied().typed_lines
        lines = difflib.unified_diff(old, new, self.file, self.id, n=2, lineterm="")
        return printable("\n".join(lines))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the changed file, with every other byte as it was."""
        with replacing(Path(path).expanduser()) as draft:
            draft.write_bytes(encode(self.edit.applied().text))

    def run(self, /, *arguments: Any, **named: Any) -> Result:
        return self.as_program.run(*arguments, **named)

    def __call__(self, /, *arguments: Any, **named: Any) -> Value:
        return self.as_program(*arguments, **named)

    @property
    def sources(self) -> Sources:
        return self.program.sources.with_file(self.edit.applied())

    @cached_property
    def as_program(self) -> Program:
        sources, interface = self.sources, self.program.interface
        folder, files = self.program.folder, interface.own_files
        units = translate(sources)
        return Program(
            sources, units, interface.entry, interface.outputs, folder=folder, files=files
        )

    def to_record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    def change(self, width: int = 44) -> str:
        """`old → new` on one line."""
        old, new = (" ".join(text.split()) for text in (self.original, self.replacement))
        shared = common(old, new)
        if max(len(old), len(new)) > width and shared > width // 2:
            old, new = (f"…{text[shared - width // 4 :]}" for text in (old, new))
        return "  →  ".join(clipped(text, width) for text in (old, new))

    def changed_lines(self) -> list[str]:
        """Only those that differ, each without its indent and after a `-` or a `+`."""
        texts = self.original, self.replacement
        old, new = ([line.strip() for line in text.splitlines()] for text in texts)
        lines = [line for line in difflib.unified_diff(old, new, n=0) if line[0] in "+-"][2:]
        return [line for line in lines if line[1:]]

    def __repr__(self) -> str:
        return f"<Mutant {self.id}: {self.change()}>"


class Mutants(Sequence[Mutant], Displayable):
    """Mutants of one program. Index by position, by slice or by id."""

    def __init__(self, program: Program, mutants: Iterable[Mutant]) -> None:
        self._program = program
        self._by_id = {mutant.id: mutant for mutant in mutants}
        self._list = list(self._by_id.values())
        self._ids = tuple(self._by_id)

    @property
    def program(self) -> Program:
        return self._program

    @property
    def ids(self) -> tuple[str, ...]:
        return self._ids

    @property
    def counts(self) -> dict[str, int]:
        """How many each operator made, the most first."""
        return dict(Counter(mutant.operator for mutant in self).most_common())

    def __len__(self) -> int:
        return len(self._list)

    def __iter__(self) -> Iterator[Mutant]:
        return iter(self._list)

    def __contains__(self, item: object) -> bool:
        if isinstance(item, Mutant):
            return self._by_id.get(item.id) == item
        return isinstance(item, str) and item in self._by_id

    @overload
    def __getitem__(self, key: int | str) -> Mutant: ...
    @overload
    def __getitem__(self, key: slice) -> "Mutants": ...
    def __getitem__(self, key: int | str | slice) -> "Mutant | Mutants":
        if isinstance(key, slice):
            return Mutants(self._program, self._list[key])
        if not isinstance(key, str):
            return self._list[key]
        if key not in self._by_id:
            raise LabError(unknown("mutant", key, self._by_id))
        return self._by_id[key]

    def __add__(self, other: Iterable[Mutant]) -> "Mutants":
        more = list(other)
        return as_mutants([*self, *more]) if more else self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mutants) and self._list == other._list

    def __hash__(self) -> int:
        return hash(self.ids)

    def only(self, ids: Container[str]) -> "Mutants":
        """Those with these ids, in the order that they have here."""
        return Mutants(self._program, (mutant for mutant in self if mutant.id in ids))

    def where(
        self,
        *,
        operator: str | None = None,
        function: str | None = None,
        line: int | None = None,
        original: str | None = None,
        replacement: str | None = None,
    ) -> "Mutants":
        """Those with the given values. Letter case in `operator`, and spaces, do not matter."""
        wanted = {
            "operator": operator and operator.upper(),
            "function": function,
            "line": line,
            "original": original,
            "replacement": replacement,
        }
        found = self._list
        for name, value in wanted.items():
            if value is not None:
                text = unspaced(value)
                found = [mutant for mutant in found if unspaced(getattr(mutant, name)) == text]
        return Mutants(self._program, found)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        records = [mutant.to_record() for mutant in self]
        return pandas.DataFrame(records, columns=FIELDS).set_index("id")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write each as `ID.c`, or as `ID.h` if it changes a header."""
        path = Path(folder).expanduser()
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LabError(f"Cannot make the folder {path}: {error.strerror}.") from None
        for mutant in self:
            mutant.save(path / f"{mutant.id}{'.h' if mutant.file.endswith('.h') else '.c'}")

    def __repr__(self) -> str:
        lines = [f"{count(len(self), 'mutant')} of {self._program.name}"]
        lines += [line for mutant in self._list[:_SHOWN] for line in _listed(mutant)]
        if len(self) > _SHOWN:
            lines.append(f"... and {len(self) - _SHOWN:,} more")
        return "\n  ".join(lines)


def _listed(mutant: Mutant) -> list[str]:
    """A faulty version may have a long name, and may change lines that lie far apart."""
    line = f"{mutant.id:<11} {mutant.change()}"
    if mutant.operator != "FAULT" or (len(mutant.id) <= 11 and "…" not in line):
        return [line]
    changes = (f"  {text[0]} {clipped(text[1:], 90)}" for text in mutant.changed_lines())
    return [f"{mutant.id}, from line {mutant.line}", *first_few([*changes], 8, "  and {:,} more")]


def as_mutants(mutants: Mutant | Iterable[Mutant]) -> Mutants:
    """What a user gave, checked to be mutants of one program."""
    if isinstance(mutants, Mutants):
        return mutants
    items = list(mutants) if isinstance(mutants, Iterable) else [mutants]
    if not items or not all(isinstance(item, Mutant) for item in items):
        raise LabError("Give one or more mutants, as tl.mutate(program) makes them.")
    if any(mutant.program is not items[0].program for mutant in items):
        raise LabError("These mutants come from different programs, or from two loads of one.")
    return Mutants(items[0].program, items)


def unspaced(value: object) -> str:
    return "".join(str(value).split())
