"""A metamutant for people to read: the user's own text, with the switches and nothing else."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from testlab.c import printer, tree
from testlab.c.source import BYTE_ORDER_MARK, NEWLINE, Span, encode, printable
from testlab.c.tree import Expression, Node, Statement
from testlab.mutation.engines.refusal import by_reason
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.operators.sites import Site, Sites
from testlab.mutation.operators.statement import as_one_statement
from testlab.mutation.operators.text import span_of
from testlab.mutation.schemata.metaprocedures import Metaprocedures
from testlab.mutation.schemata.splicing import INDENT, Splicer, has_directive, indented, margin
from testlab.mutation.schemata.switches import Switches, conversion
from testlab.running.native.instrumenter.instrumenter import local_labels
from testlab.support.errors import LabError, UnsupportedError, unknown
from testlab.support.system import replacing

if TYPE_CHECKING:
    import pandas

MAX_LINES = 400  # that a notebook shows
_FORMS = ("switches", "metaprocedures")


@dataclass(frozen=True, repr=False)
class Listing:
    """One C file that holds many mutants. Its global `selector` picks one by its number."""

    mutants: Mutants  # those that it holds, numbered from 1
    left_out: Mapping[str, str]  # the reason for each other one, by its id
    selector: str
    _text: str

    @property
    def source(self) -> str:
        return printable(self._text)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path).expanduser()) as draft:
            draft.write_bytes(encode(self._text))

    def to_pandas(self) -> "pandas.DataFrame":
        """The mutants, with their numbers as the index."""
        table = self.mutants.to_pandas().reset_index()
        return table.set_axis(range(1, len(table) + 1)).rename_axis("number")

    def __repr__(self) -> str:
        return self.source

    def _repr_markdown_(self) -> str:
        lines = self.source.rstrip().split("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.source))])
        rest = len(lines) - MAX_LINES
        shown = [f"{fence}c", *lines[:MAX_LINES], fence]
        if rest > 0:
            shown.append(f"... and {rest:,} more lines. Use `.source` or `.save(path)`.")
        return "\n".join(shown)


def metamutant(mutants: Mutant | Iterable[Mutant], form: str = "switches") -> Listing:
    """The source of one program that holds these mutants, which must be of one file.

    With "switches" each has its own text, where the engine `schemata` puts it. With
    "metaprocedures" each mutated operator is a call, as Untch, Offutt and Harrold had it.

    >>> import testlab as tl
    >>> program = tl.from_source("int is_adult(int age) { return age >= 18; }")
    >>> metamutant(tl.mutate(program, "ROR")[:2])
    /* ... */
    int mutant;
    int is_adult(int age) { return (
        mutant == 1 ? age < 18 :  /* ROR-1-1 */
        mutant == 2 ? age <= 18 :  /* ROR-1-2 */
        age >= 18
    ); }
    """
    if form not in _FORMS:
        raise LabError(unknown("form", form, _FORMS))
    mutants = as_mutants(mutants)
    if not mutants:
        raise LabError("There are no mutants to list. Choose other operators, or another entry.")
    file, *others = dict.fromkeys(mutant.edit.span.file for mutant in mutants)
    if others:
        raise LabError(
            f"A listing is one file, but these mutants are in {file.name} and {others[0].name}. "
            "Choose those of one, as with mutants.where(function=...)."
        )
    if "__LINE__" in file.text:
        raise UnsupportedError(f"A listing would move the lines of {file.name}. Remove __LINE__.")
    units = mutants.program.units
    writer = SwitchWriter(mutants) if form == "switches" else Metaprocedures(file, units)
    held, left_out = list[Mutant](), {}
    for mutant in mutants:
        if reason := writer.hold(mutant, len(held) + 1):
            left_out[mutant.id] = reason
        else:
            held.append(mutant)
    if not held:
        opening = f"The form {form} can hold none of these mutants. Choose others."
        raise UnsupportedError("\n  ".join([opening, *by_reason(left_out)]))
    notes = [
        f"Set `{writer.selector}` to a number from 1 to {len(held)}, or to 0 for the original."
    ]
    notes += (f"Left out: {line}." for line in by_reason(left_out))
    heading = "/* {} */\nint {};".format("\n   ".join(notes), writer.selector)
    body = writer.text(Span(file, 0, len(file.text))).removeprefix(BYTE_ORDER_MARK)
    text = NEWLINE.sub("\n", "\n\n".join([heading, *writer.front(), body.strip() + "\n"]))
    return Listing(
        Mutants(mutants.program, held), MappingProxyType(left_out), writer.selector, text
    )


class SwitchWriter(Splicer):
    """The form in which each mutant has its own text, where the engine puts its switch."""

    def __init__(self, mutants: Mutants) -> None:
        super().__init__(mutants[0].edit.span.file, mutants.program.units)
        self._switches = Switches(mutants)
        self._places: dict[int, list[Node]] = defaultdict(list)  # by the engine's number
        for node, choices in self._switches.choices.items():
            for number, _ in choices:
                self._places[number].append(node)
        self._choices: dict[Node, list[tuple[int, Mutant, str]]] = defaultdict(list)
        self._helpers: dict[str, str] = {}

    def hold(self, mutant: Mutant, number: int) -> str:
        code, span = mutant.sites, mutant.edit.span
        if not code or mutant.id not in self._switches.numbers:
            return "no switch can make this change, so the engine compiles it alone"
        places = code.by_root(self._places_of(mutant))[code.root]
        if not places:
            return "a static's first value, which the engine assigns before the run"
        if isinstance(places[0], Statement):  # DER may move a second statement into the first
            first, *moved = sorted(places, key=lambda node: node.origin.first)
            texts = {first: self._edit(mutant), **dict.fromkeys(moved, ";")}
        elif host := _typed_around(code, places[0], span):
            texts = {host: host.origin.extent.replaced(span, self._edit(mutant))}
        else:
            return "its switch would stand inside a macro"
        if any(map(has_directive, texts)):
            return "its switch would hold a directive of the preprocessor"
        for node, text in texts.items():
            self._choices[node].append((number, mutant, text))
            write = self._statement if isinstance(node, Statement) else self._expression
            self.splice(node, code.depth[node], partial(write, Site(node, code)))
        return ""

    def _places_of(self, mutant: Mutant) -> list[Node]:
        return self._places[self._switches.numbers[mutant.id]]

    def _edit(self, mutant: Mutant) -> str:
        """The new text. A helper such as `abs_of` gets a name for each type."""
        edit = mutant.edit
        header = re.match(r"static (.*) (\w+)\(", edit.prelude.partition("{")[0])
        if not header:
            return edit.text
        type, old = header.groups()
        name = old if type in ("int", "void") else self.fresh(f"{old} {type}".replace(" ", "_"))
        self._helpers[name] = edit.prelude.replace(f" {old}(", f" {name}(", 1)
        return edit.text.replace(f"{old}(", f"{name}(", 1)

    def front(self) -> list[str]:
        return ["\n".join(self._helpers.values())] if self._helpers else []

    def _expression(self, site: Site) -> str:
        node, code = site
        assert isinstance(node, Expression)
        span, choices = node.origin.extent, self._choices[node]
        convert = self._switches.conversions.get(node, "")
        if any(node not in self._places_of(mutant) for _, mutant, _ in choices):
            convert = conversion(code, node)  # the switch has moved out of a macro
        shape = f"{convert}({{}})" if convert else "{}"
        lines = [
            f"{self.selector} == {number} ? {shape.format(text.strip())} :  /* {mutant.id} */"
            for number, mutant, text in choices
        ]
        is_loose = printer.precedence(node) < printer.CONDITIONAL and not convert
        lines.append(("({})" if is_loose else shape).format(self.text(span, code.depth[node])))
        text = indented("".join(f"\n{margin(span)}{line}" for line in lines)) + f"\n{margin(span)}"
        is_enclosed = span.file.text[span.start - 1] + span.file.text[span.end] == "()"
        return text if is_enclosed else f"({text})"

    def _statement(self, site: Site) -> str:
        node, code = site
        span, line = node.origin.extent, f"\n{margin(node.origin.extent)}"
        before, instead = "", ""
        for number, mutant, text in self._choices[node]:
            test, new = f"if ({self.selector} == {number})", mutant.trees.get(node)
            if isinstance(new, tree.Block) and not new.braces:  # it only adds a statement
                added = text.strip("{ ").partition(";")[0]
                before += f"{test} {added};  /* {mutant.id} */{line}"
            else:
                body = indented(line + local_labels(new or node) + text.strip())
                instead += f"{test} {{  /* {mutant.id} */{body}{line}}} else "
        text = self.text(span, code.depth[node])
        if instead:
            text = f"{instead}{{{line}{INDENT}{indented(text)}{line}}}"
        return as_one_statement(site, before + text) if before else text


def _typed_around(code: Sites, node: Node, edit: Span) -> Node | None:
    """Where a switch for this node can stand in the text, which a macro's body is no part of."""
    for host in (node, *code.ancestors(node)):
        if isinstance(host, tree.Declaration | tree.Label | tree.FunctionDefinition):
            break
        span = span_of(host)
        holds_edit = span and span.start <= edit.start <= edit.end <= span.end
        if not holds_edit or host.origin.copies != 1:
            continue
        if isinstance(host, Statement):
            has_entries = any(isinstance(inner, tree.Label | tree.Case) for inner in host.walk())
            return None if has_entries or code.gives_value(host) else host
        is_whole = isinstance(host, Expression) and code.is_root(host)
        if host is node or (is_whole and not isinstance(host, tree.Braces | tree.Element)):
            return host
    return None
