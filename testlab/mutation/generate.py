"""Apply the operators to every site of a program."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from functools import partial

from testlab.c import rules, tree
from testlab.c.edits import Edit
from testlab.c.helpers import Helper, helper_in
from testlab.c.reading.lexer import directives
from testlab.c.source import NEWLINE, File, Sources, Span
from testlab.c.startup import hooks
from testlab.c.tree import Expression, Node
from testlab.mutation.copies import Change, merged
from testlab.mutation.mutant import Mutant, Mutants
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
    return mutants_of(program, operators)


def mutants_of(program: Program, operators: Choice, functions: Set[str] | None = None) -> Mutants:
    """Perhaps only those in some functions. The name "" stands for all that is outside any."""
    chosen, sources = choose(operators), program.sources
    keep_lines = any("__LINE__" in f.text for f in sources.files if sources.is_under_test(f))
    mutants: list[Mutant] = []
    numbers: Counter[str] = Counter()  # how many ids start with each operator and line
    for copies in _mutable_items(program, functions):
        code, changes = merged(copies, partial(_changes, operators=chosen, keep_lines=keep_lines))
        function = code.function.name if code.function else ""
        prefix = _prefix(program.sources, code.root.origin.extent.file)
        for name, edit, trees in changes:
            place = f"{prefix}{name}-{edit.span.line}"
            numbers[place] += 1
            id = f"{place}-{numbers[place]}"
            mutants.append(Mutant(id, name, function, program, edit, code, trees))
            if len(mutants) > MAX_MUTANTS:
                raise LabError(
                    f"This program has more than the limit of {MAX_MUTANTS:,} mutants. "
                    'Choose fewer operators, such as "sufficient", or a smaller entry.'
                )
    order = {file: index for index, file in enumerate(program.sources.files)}
    mutants.sort(key=lambda mutant: (order[mutant.edit.span.file], mutant.line))
    return Mutants(program, mutants)


def _changes(code: Sites, operators: dict[str, Operator], keep_lines: bool) -> Iterator[Change]:
    """Each change in one function or declaration: its operator's name, its text and its trees."""
    seen = set()
    for copies in code.sites:
        site = copies[0]
        for name, operator in operators.items():
            if operator.is_for_statics != (site.node in code.static):
                continue
            for rewrite, helper in _rewrites(copies, operator):
                edit = _edit(rewrite, helper, keep_lines)
                if not edit:
                    continue
                key = name, _in_context(edit, site)
                if key not in seen:
                    seen.add(key)
                    # A macro that turns its argument into a string changes more than the trees.
                    yield name, edit, {} if site.node.origin.quoted else rewrite.trees


def _prefix(sources: Sources, file: File) -> str:
    """What an id says of its file: `stack-` for one of several, and `stack_h-` for a header."""
    if sources.units == (file,):
        return ""
    name = file.name.rpartition(".")[0] if file in sources.units else file.name
    return re.sub(r"\W", "_", name) + "-"


def _mutable_items(program: Program, functions: Set[str] | None) -> list[list[Sites]]:
    """Each function and declaration under test, with a copy for each unit that includes it."""
    items = [(unit, item) for unit in program.units for item in unit.items if item.place]
    reached = _reached(program, [item for _, item in items])
    copies: dict[object, list[Sites]] = defaultdict(list)
    for unit, item in items:
        extent = item.origin.extent
        name = item.name if isinstance(item, tree.FunctionDefinition) else ""
        if functions is not None and name not in functions:
            continue
        if item in reached and program.sources.is_under_test(extent.file):
            copies[item if extent.file is unit.file else extent].append(Sites(unit, item))
    return list(copies.values())


def _reached(program: Program, items: list[Node]) -> set[Node]:
    """All of a module, or of a program with `main`. Of any other, what the entry can reach."""
    if program.is_module or program.interface.is_main:
        return set(items)
    wanted = {program.entry, *program.interface.outputs}
    wanted.update(hook.name for hook in hooks(program.units) if hook.stage == "constructor")
    reached: set[Node] = set()
    while new := [item for item in items if item not in reached and _defined_names(item) & wanted]:
        reached.update(new)
        for item in new:
            symbols = (node.symbol for node in item.walk() if isinstance(node, tree.Name))
            wanted.update(symbol.name for symbol in symbols if not symbol.is_automatic)
    return reached


def _defined_names(item: Node) -> set[str]:
    if isinstance(item, tree.Declaration):
        return {declarator.symbol.name for declarator in item.declarators}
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
            elif _operands_fit(new):
                assert isinstance(site.node, Expression)
                offers.setdefault(text.bare_text(site.node, new), {})[site.node] = new
    for bare, replaced in offers.items():
        if len(replaced) != len(sites):
            continue
        if trees := fit(sites[0].code, replaced):
            news = list(replaced.values())
            written = f"({bare})" if any(map(text.needs_parentheses, sites, news)) else bare
            yield Rewrite(sites[0].node.origin.extent, written, trees), helper_in(news[0])


def _operands_fit(new: Expression) -> bool:
    """False for a new operation that C does not allow, such as `1 - pointer`."""
    is_new_operation = isinstance(new, tree.Binary | tree.Unary) and not new.place
    return not is_new_operation or rules.is_well_typed(new)


def _edit(rewrite: Rewrite, helper: Helper | None, keep_lines: bool) -> Edit | None:
    """None if the change is no change, or would lose a directive or move a `__LINE__`."""
    span, new, _ = rewrite
    if new == span.text:
        return None
    if "#" in span.text + new and directives(new) != directives(span.text):
        return None
    if keep_lines:
        lost = len(NEWLINE.findall(span.text)) - len(NEWLINE.findall(new))
        if lost < 0:
            return None
        new += "\n" * lost
    prelude = helper.definition(helper.name) if helper else ""
    return Edit(span, text.kept_apart(span, new), prelude)


def _in_context(edit: Edit, site: Site) -> tuple[int, str]:
    """The changed text of the whole expression, since two edits may give the same one."""
    node, code = site
    while isinstance(node, Expression) and not code.is_root(node):
        node = code.parents[node]
    whole: Span = edit.span.to(node.origin.extent)
    return whole.start, whole.replaced(edit.span, edit.text)
