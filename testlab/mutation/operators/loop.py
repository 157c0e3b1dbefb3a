"""DER: a loop's body ends one statement earlier or later, or runs at least once."""

import re
from collections.abc import Iterator

from testlab.c import rules, tree
from testlab.c.arithmetic import constant_value
from testlab.c.source import NEWLINE, Span
from testlab.c.tree import Block, Loop, Statement
from testlab.mutation.operators.sites import Site
from testlab.mutation.operators.statement import as_one_statement, is_removable, nearest
from testlab.mutation.operators.text import Rewrite, span_of


def der(site: Site) -> Iterator[Rewrite]:
    """Do statement end replacement: a loop's body ends one statement earlier, or one later.

    A third mutant runs the body at least once. From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("void f(int n) { while (n) n--; n++; }"), "DER")
    3 mutants of program
      DER-1-1     while (n) n--;  →  while (n) ; n--;
      DER-1-2     while (n) n--; n++;  →  while (n) { n--; n++; }
      DER-1-3     while (n) n--;  →  do n--; while (n);
    """
    loop = site.node
    if not (isinstance(loop, Loop) and is_removable(site)):
        return
    if _is_written_here(loop) and _is_written_here(loop.body):
        for change in (_ends_earlier, _ends_later, _at_least_once):
            if rewrite := change(site, loop):
                yield rewrite


def _ends_earlier(site: Site, loop: Loop) -> Rewrite | None:
    """The body's last statement moves out, to stand after the loop."""
    code, span, statements = site.code, loop.origin.extent, _statements(loop)
    if not statements or not _is_movable(site, statements[-1]):
        return None
    last = statements[-1]
    if any(isinstance(statement, tree.Label | tree.Case) for statement in statements[-2:]):
        return None
    for jump in last.walk():
        if isinstance(jump, tree.Jump):
            kinds = (Loop, tree.Switch) if jump.keyword == "break" else (Loop,)
            if jump.keyword == "goto" or nearest(code, jump, *kinds) is loop:
                return None  # this jump needs the loop around it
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
    """The statement after the loop moves in, to end the body."""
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
        ends_in_comment = "//" in NEWLINE.split(inner)[-1]
        gap = _new_line(last, always=ends_in_comment)
        longer = inner + gap + moved.text + body.text[len(inner) :]
    else:
        longer = f"{{ {body.text} {moved.text} }}"
    between = span.file.text[span.end : moved.start]  # which may hold a comment
    text = span.replaced(body, longer) + (between if between.strip() else "")
    new = _with_body(loop, (*statements, following))
    return Rewrite(span.to(moved), text, {loop: new, following: tree.Evaluate()})


def _at_least_once(site: Site, loop: Loop) -> Rewrite | None:
    """The loop becomes a `do` loop."""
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


def _is_written_here(node: Statement) -> bool:
    """Whether its keyword or braces are in the user's text, and not in the body of a macro."""
    span = span_of(node)
    if not span:
        return False
    if isinstance(node, Block):
        return node.braces and span.text.startswith("{") and span.text.endswith("}")
    if isinstance(node, Loop):
        return bool(re.match(rf"{node.keyword}\b", span.text))
    return True


def _is_movable(site: Site, statement: Statement) -> bool:
    if not span_of(statement) or any(isinstance(part, tree.Label) for part in statement.walk()):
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
