"""Splice guards into the user's text, and the fill pattern that the engine gives unset memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from testlab.c import tree, types
from testlab.c.edits import Edit
from testlab.c.naming import written_name
from testlab.c.reading.lexer import scan
from testlab.c.source import File, Span
from testlab.c.tree import Declaration, FunctionDefinition, Node
from testlab.c.types import Integer, Pointer, Real, Record
from testlab.c.unit import Unit
from testlab.export.guards import GuardWriter
from testlab.running.native.instrumenter.instrumenter import without_register


def guarded(units: Sequence[Unit], guards: GuardWriter) -> dict[str, str]:
    """The new text of each file that changes, by its name. Every line keeps its number."""
    # A macro may copy a node, and several units may include it, but its text is edited once.
    edits: dict[File, dict[tuple[Edit, Span], None]] = defaultdict(dict)
    for unit in units:
        for function in unit.functions:
            for node, edit in _edits(function, guards):
                edits[edit.span.file][edit, node.origin.extent] = None
    return {file.name: _edited(file, [edit for edit, _ in own]) for file, own in edits.items()}


def _edited(file: File, edits: list[Edit]) -> str:
    pieces, done = list[str](), 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        pieces += file.text[done : edit.span.start], edit.text
        done = edit.span.end
    return "".join(pieces) + file.text[done:]


def _edits(function: FunctionDefinition, guards: GuardWriter) -> Iterator[tuple[Node, Edit]]:
    """Each edit of a function, with the node that it is for."""
    body = _own_text(function.body)
    if not body:
        return
    opening, *_, closing = _tokens(body)
    if watching := guards.after(function.parameters):
        header = Span(body.file, function.origin.extent.start, body.start)
        if any(parameter.storage == "register" for parameter in function.parameters):
            yield function, Edit(header, without_register(header.text))
        yield function, Edit(_after(opening), watching)
    nodes, result = list(function.body.walk()), _missing_result(function)
    loops = {node.start: node for node in nodes if isinstance(node, tree.Loop)}
    for node in nodes:
        if isinstance(node, Declaration):
            yield from ((node, edit) for edit in _declaration(node, loops.get(node), guards))
        elif isinstance(node, tree.Return):
            span = _own_text(node)
            if span and result and not node.value:
                yield node, Edit(_after(_tokens(span)[0]), f" {result}")
        elif name := written_name(node):
            text = guards.assigned(name.symbol)
            if text:
                yield name, Edit(name.origin.extent, text)
    last = function.body.statements[-1:]
    if result and not (last and isinstance(last[0], tree.Return)):
        yield function, Edit(Span(body.file, closing.start, closing.start), f"return {result}; ")


def _declaration(node: Declaration, loop: tree.Loop | None, guards: GuardWriter) -> Iterator[Edit]:
    """Fill the locals that get no value, and watch those that are checked."""
    watching = guards.after(declarator.symbol for declarator in node.declarators)
    span = node.origin.span if watching else _own_text(node)
    if not span:
        return
    tokens = _tokens(span)
    unset = [part for part in node.declarators if part.symbol.is_automatic and not part.value]
    needs_address = any(not isinstance(part.symbol.type, Integer | Pointer) for part in unset)
    if watching or needs_address:
        yield from (Edit(token, "auto") for token in tokens if token.text == "register")
    for declarator in unset:
        if end := _end_of(declarator, tokens):
            yield Edit(end, _filling(declarator.symbol))
    if watching and loop:  # `for (int i = 0; ...) ...` becomes `{ int i = 0; for (; ...) ... }`
        whole = loop.origin.extent
        head = Span(span.file, whole.start, span.start)
        yield Edit(head, "{ ")
        yield Edit(_after(span), f"{watching} {head.text};")
        yield Edit(_after(whole), " }")
    elif watching:
        yield Edit(_after(span), watching)


def _end_of(node: tree.Declarator, tokens: list[Span]) -> Span | None:
    """Where an initialiser would go, which is after any attributes."""
    if not node.origin.span:
        return None
    depth = 0
    for token in tokens:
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
    result = function.result
    match result:
        case Integer():
            return "0" if function.name == "main" else f"TESTLAB_BLANK({result})"
        case Pointer():
            return "TESTLAB_BLANK(void *)"
        case Real() | Record(layout=types.Layout(name=str())):
            return f"TESTLAB_BLANK_BYTES({result})"
    return ""


def _own_text(node: Node) -> Span | None:
    """The node's text, unless it is the use of a macro."""
    return None if node.origin.is_macro else node.origin.span


def _tokens(span: Span) -> list[Span]:
    file, offset = span.file, span.start
    return [Span(file, offset + start, offset + end) for _, start, end in scan(span.text)]


def _after(span: Span) -> Span:
    return Span(span.file, span.end, span.end)
