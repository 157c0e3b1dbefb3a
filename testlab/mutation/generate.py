"""Apply the operators to every site of a program."""

import re
from collections import Counter
from collections.abc import Iterator

from testlab.c import tree
from testlab.c.helpers import Helper, helper_in
from testlab.c.reading.lexer import scan
from testlab.c.source import NEWLINE, Span
from testlab.c.tree import Expression, Node
from testlab.c.unit import Unit
from testlab.mutation.mutant import Edit, Mutant, Mutants
from testlab.mutation.operators import Choice, Operator, choose, text
from testlab.mutation.operators.fit import fit
from testlab.mutation.operators.sites import Site, Sites
from testlab.mutation.operators.text import Rewrite
from testlab.programs.program import Program
from testlab.support.errors import LabError

MAX_MUTANTS = 500_000


def mutate(program: Program, operators: Choice = "all") -> Mutants:
    """The mutants that the operators make, in the order of the source.

    `operators` is a name such as "ROR", a set such as "sufficient", a function of your own, or
    several of those.
    """
    if not isinstance(program, Program):
        raise LabError(f"mutate takes a program, such as testlab.load gives, and not {program!r}.")
    chosen = choose(operators)
    keep_lines = any("__LINE__" in file.text for file in program.sources.files)
    mutants: list[Mutant] = []
    numbers: Counter[str] = Counter()
    for unit, item in _mutable_items(program):
        code, seen = Sites(unit, item), set()
        function = code.function.name if code.function else ""
        stem = re.sub(r"\W", "_", unit.file.name.rpartition(".")[0]) + "-"
        for sites in code.sites:
            for name, operator in chosen.items():
                if (name == "DSA") != (sites[0].node in code.static):
                    continue
                for rewrite, helper in _rewrites(sites, operator):
                    edit = _edit(rewrite, helper, keep_lines)
                    if not edit or (key := (name, _in_context(edit, sites[0]))) in seen:
                        continue
                    seen.add(key)
                    place = f"{stem * (len(program.units) > 1)}{name}-{edit.span.line}"
                    numbers[place] += 1
                    id = f"{place}-{numbers[place]}"
                    trees = {} if sites[0].node.origin.quoted else rewrite.trees
                    mutants.append(Mutant(id, name, function, program, edit, code, trees))
            if len(mutants) > MAX_MUTANTS:
                raise LabError(
                    f"This program has more than the limit of {MAX_MUTANTS:,} mutants. "
                    'Choose fewer operators, such as "sufficient", or a smaller entry.'
                )
    order = {file: index for index, file in enumerate(program.sources.units)}
    return Mutants(program, sorted(mutants, key=lambda m: (order[m.edit.span.file], m.line)))


def _mutable_items(program: Program) -> list[tuple[Unit, Node]]:
    """All of a program with `main` as its entry. Of any other, what the entry can reach."""
    items = [(unit, item) for unit in program.units for item in unit.items if item.place]
    if program.interface.is_main:
        return items
    wanted = {program.entry, *program.interface.outputs}
    reached: set[Node] = set()
    while new := [item for _, item in items if item not in reached and _names(item) & wanted]:
        reached.update(new)
        symbols = (n.symbol for item in new for n in item.walk() if isinstance(n, tree.Name))
        wanted |= {symbol.name for symbol in symbols if not symbol.is_automatic}
    return [(unit, item) for unit, item in items if item in reached]


def _names(item: Node) -> set[str]:
    if isinstance(item, tree.Declaration):
        return {each.symbol.name for each in item.declarators}
    return {item.name} if isinstance(item, tree.FunctionDefinition) else set()


def _rewrites(
    sites: tuple[Site, ...], operator: Operator
) -> Iterator[tuple[Rewrite, Helper | None]]:
    """An operator's changes of one piece of text. Each must suit every copy of that text."""
    offers: dict[str, dict[Expression, Expression]] = {}
    for site in sites:
        for new in operator.replacements(site):
            if isinstance(new, Rewrite):
                yield new, helper_in(new.trees[site.node])
            else:
                assert isinstance(site.node, Expression)
                offers.setdefault(text.bare_text(site.node, new), {})[site.node] = new
    for bare, replaced in offers.items():
        if len(replaced) == len(sites) and (trees := fit(sites[0].code, replaced)):
            news = list(replaced.values())
            written = f"({bare})" if any(map(text.needs_parentheses, sites, news)) else bare
            yield Rewrite(sites[0].node.origin.extent, written, trees), helper_in(news[0])


def _edit(rewrite: Rewrite, helper: Helper | None, keep_lines: bool) -> Edit | None:
    span, new, _ = rewrite
    if new == span.text or ("#" in span.text + new and _directives(new) != _directives(span.text)):
        return None
    if keep_lines:
        lost = len(NEWLINE.findall(span.text)) - len(NEWLINE.findall(new))
        if lost < 0:
            return None
        new += "\n" * lost
    return Edit(span, text.kept_apart(span, new), helper.definition(helper.name) if helper else "")


def _directives(source: str) -> list[str]:
    return [source[start:end] for kind, start, end in scan(source) if kind == "directive"]


def _in_context(edit: Edit, site: Site) -> tuple[int, str]:
    """The changed text of the whole expression, since two edits may give the same one."""
    node, code = site
    while isinstance(node, Expression) and not code.is_root(node):
        node = code.parents[node]
    whole: Span = edit.span.to(node.origin.extent)
    return whole.start, whole.replaced(edit.span, edit.text)
