"""Splice guards into the user's text, and the fill pattern that the engine gives unset memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from testlab.c import tree, types
from testlab.c.reading.lexer import scan
from testlab.c.source import File, Span
from testlab.c.tree import Declaration, FunctionDefinition, Node
from testlab.c.types import Integer, Pointer, Real, Record
from testlab.c.unit import Unit
from testlab.export.guards import Guards
from testlab.running.native.instrumenter.instrumenter import without_register
from testlab.suites.variables import written_name

Edit = tuple[Span, str]


def guarded(units: Sequence[Unit], guards: Guards) -> dict[str, str]:
    """The new text of each file that changes, by its name. Every line keeps its number."""
    # A macro may copy a node, and several units may include it, but its text is edited once.
    edits: dict[File, dict[tuple[Span, str, Span], None]] = defaultdict(dict)
    for function in (each for unit in units for each in unit.functions):
        for node, (span, text) in _edits(function, guards):
            edits[span.file][span, text, node.origin.extent] = None
    texts = {}
    for file, own in edits.items():
        pieces, done = list[str](), 0
        for span, text, _ in sorted(own, key=lambda edit: (edit[0].start, edit[0].end)):
            pieces += file.text[done : span.start], text
            done = span.end
        texts[file.name] = "".join(pieces) + file.text[done:]
    return texts


def _edits(function: FunctionDefinition, guards: Guards) -> Iterator[tuple[Node, Edit]]:
    if not (body := _typed(function.body)):
        return
    opening, *_, closing = _tokens(body)
    if text := guards.after(function.parameters):
        header = Span(body.file, function.origin.extent.start, body.start)
        if any(each.storage == "register" for each in function.parameters):
            yield function, (header, without_register(header.text))
        yield function, (_after(opening), text)
    nodes, result = list(function.body.walk()), _missing_result(function)
    loops = {each.start: each for each in nodes if isinstance(each, tree.Loop)}
    for node in nodes:
        if isinstance(node, Declaration):
            yield from ((node, edit) for edit in _declaration(node, loops.get(node), guards))
        elif isinstance(node, tree.Return) and not node.value and result and (span := _typed(node)):
            yield node, (_after(_tokens(span)[0]), f" {result}")
        elif (name := written_name(node)) and (text := guards.assigned(name.symbol)):
            yield name, (name.origin.extent, text)
    last = function.body.statements[-1:]
    if result and not (last and isinstance(last[0], tree.Return)):
        yield function, (Span(body.file, closing.start, closing.start), f"return {result}; ")


def _declaration(node: Declaration, loop: tree.Loop | None, guards: Guards) -> Iterator[Edit]:
    watching = guards.after(each.symbol for each in node.declarators)
    if not (span := node.origin.span if watching else _typed(node)):
        return
    tokens = _tokens(span)
    unset = [each for each in node.declarators if each.symbol.is_automatic and not each.value]
    if watching or any(not isinstance(each.symbol.type, Integer | Pointer) for each in unset):
        yield from ((each, "auto") for each in tokens if each.text == "register")
    for each in unset:
        if end := _end_of(each, tokens):
            yield end, _filling(each.symbol)
    if watching and loop:  # `for (int i = 0; ...) ...` becomes `{ int i = 0; for (; ...) ... }`
        whole = loop.origin.extent
        head = Span(span.file, whole.start, span.start)
        yield head, "{ "
        yield _after(span), f"{watching} {head.text};"
        yield _after(whole), " }"
    elif watching:
        yield _after(span), watching


def _end_of(node: tree.Declarator, tokens: list[Span]) -> Span | None:
    """Where an initialiser would go, which is after any attributes."""
    depth = 0
    for token in tokens if node.origin.span else ():
        if token.start >= node.origin.extent.end:
            if depth == 0 and token.text in (",", ";"):
                return Span(token.file, token.start, token.start)
            depth += (token.text == "(") - (token.text == ")")
    return None


def _filling(symbol: tree.Symbol) -> str:
    if isinstance(symbol.type, Integer | Pointer):
        return f" = TESTLAB_BLANK({symbol.name})"
    return f" TESTLAB_FILL({symbol.name})"


def _missing_result(function: FunctionDefinition) -> str:
    """What the function gives if it does not say."""
    match result := function.result:
        case Integer():
            return "0" if function.name == "main" else f"TESTLAB_BLANK({result})"
        case Pointer():
            return "TESTLAB_BLANK(void *)"
        case Real() | Record(layout=types.Layout(name=str())):
            return f"TESTLAB_BLANK_BYTES({result})"
    return ""


def _typed(node: Node) -> Span | None:
    """The node's text, unless it is the use of a macro."""
    return None if node.origin.is_macro else node.origin.span


def _tokens(span: Span) -> list[Span]:
    return [Span(span.file, span.start + a, span.start + b) for _, a, b in scan(span.text)]


def _after(span: Span) -> Span:
    return Span(span.file, span.end, span.end)
