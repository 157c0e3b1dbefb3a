"""DER: a loop's body ends one statement earlier or later, or runs at least once."""

import re
from collections.abc import Iterator

from testlab.c import rules, tree
from testlab.c.arithmetic import constant_value
from testlab.c.source import NEWLINE, Span
from testlab.c.tree import Block, Loop, Statement
from testlab.mutation.operators.sites import Site
from testlab.mutation.operators.statement import as_one_statement, binder, is_removable
from testlab.mutation.operators.text import Rewrite, span_of


def der(site: Site) -> Iterator[Rewrite]:
    loop = site.node
    if isinstance(loop, Loop) and is_removable(site) and all(map(_is_typed, (loop, loop.body))):
        for change in (_ends_earlier, _ends_later, _at_least_once):
            if rewrite := change(site, loop):
                yield rewrite


def _ends_earlier(site: Site, loop: Loop) -> Rewrite | None:
    code, span, statements = site.code, loop.origin.extent, _statements(loop)
    if not statements or not _is_movable(site, last := statements[-1]):
        return None
    if any(isinstance(each, tree.Label | tree.Case) for each in statements[-2:]):
        return None
    for jump in (each for each in last.walk() if isinstance(each, tree.Jump)):
        kinds = (Loop, tree.Switch) if jump.keyword == "break" else (Loop,)
        if jump.keyword == "goto" or binder(code, jump, *kinds) is loop:
            return None
    if not code.means_the_same(last, loop.origin.first, span.end):
        return None
    moved = last.origin.extent
    head, tail = span.file.text[span.start : moved.start], span.file.text[moved.end : span.end]
    if last is loop.body:
        head += ";"
    elif re.match(r"[ \t]*[\r\n]", tail):
        head = head.rstrip()
    new = Block((_with_body(loop, statements[:-1]), last))
    text = as_one_statement(site, head + tail + _new_line(span) + moved.text)
    return Rewrite(span, text, {loop: new})


def _ends_later(site: Site, loop: Loop) -> Rewrite | None:
    block, body = site.code.parents[loop], loop.body.origin.extent
    if not isinstance(block, Block) or loop is block.statements[-1]:
        return None
    following = block.statements[block.statements.index(loop) + 1]
    if not _is_movable(site, following):
        return None
    if not site.code.means_the_same(following, loop.body.origin.last, body.end):
        return None
    span, moved, statements = loop.origin.extent, following.origin.extent, _statements(loop)
    last = statements[-1].origin.extent if statements else body
    if isinstance(loop.body, Block) and loop.body.braces:
        inner = body.text[:-1].rstrip()
        gap = (
            _new_line(last)
            if "//" not in NEWLINE.split(inner)[-1]
            else _new_line(last, always=True)
        )
        longer = inner + gap + moved.text + body.text[len(inner) :]
    else:
        longer = f"{{ {body.text} {moved.text} }}"
    between = span.file.text[span.end : moved.start]  # which may hold a comment
    text = span.replaced(body, longer) + (between if between.strip() else "")
    new = _with_body(loop, (*statements, following))
    return Rewrite(span.to(moved), text, {loop: new, following: tree.Evaluate()})


def _at_least_once(site: Site, loop: Loop) -> Rewrite | None:
    if loop.keyword == "do" or not loop.condition or constant_value(loop.condition):
        return None
    if not all(map(span_of, loop.children())):
        return None
    condition, test = loop.condition, loop.condition.origin.extent.text
    if loop.step:
        condition = rules.binary(",", loop.step, condition)
        test = f"{loop.step.origin.extent.text}, {test}"
    new: Statement = Loop("do", None, condition, None, loop.body)
    text = f"do {loop.body.origin.extent.text} while ({test});"
    if loop.start:
        new = Block((loop.start, new))
        text = f"{{ {loop.start.origin.extent.text.removesuffix(';')}; {text} }}"
    return Rewrite(loop.origin.extent, text, {loop: new})


def _is_typed(node: Statement) -> bool:
    """Whether the statement's keyword or braces were typed here, and not in a macro's body."""
    span = span_of(node)
    if span and isinstance(node, Block):
        return node.braces and span.text[0] + span.text[-1] == "{}"
    is_loop = span and isinstance(node, Loop) and re.match(rf"{node.keyword}\b", span.text)
    return bool(is_loop or (span and not isinstance(node, Loop)))


def _is_movable(site: Site, statement: Statement) -> bool:
    if not span_of(statement) or any(isinstance(each, tree.Label) for each in statement.walk()):
        return False
    return is_removable(Site(statement, site.code))


def _statements(loop: Loop) -> tuple[Statement, ...]:
    return loop.body.statements if isinstance(loop.body, Block) else (loop.body,)


def _with_body(loop: Loop, statements: tuple[Statement, ...]) -> Loop:
    return Loop(loop.keyword, loop.start, loop.condition, loop.step, Block(statements))


def _new_line(model: Span, *, always: bool = False) -> str:
    """What puts a statement under `model` if that starts its line, and else beside it."""
    indent = model.file.lines[model.line - 1][: model.column - 1]
    if indent.strip() and not always:
        return " "
    newline = NEWLINE.search(model.file.text)
    return (newline.group() if newline else "\n") + re.sub(r"\S", " ", indent)
