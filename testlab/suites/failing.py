"""The ways in which test code says that a test has failed, or is to be ignored."""

import re
from collections.abc import Container, Iterator

from testlab.c import rules, tree, types
from testlab.c.literals import string_bytes
from testlab.c.printer import Printer
from testlab.c.source import decode
from testlab.c.tree import Expression, FunctionDefinition, Node, Symbol
from testlab.suites.mentions import callee_name, symbols_in, words_of

# Expressions, each with the truth that means a failure. With None, any evaluation does.
Marks = dict[Expression, bool | None]

# The functions of the C library and of the frameworks through which a test fails.
_FAILS = re.compile(r"(?i)assert|fail|^_?check_|^acutest_(check|abort)|^(abort|_?exit)$")
_ENDS_RUN = {"abort", "exit", "_exit", "_Exit", "__assert_fail", "__assert_rtn"}
_IGNORES = {"UnityIgnore", "acutest_skip_", "_skip", "GREATEST_TEST_RES_SKIP"}
_PRINTS = re.compile("printf|puts|perror")

_SURE_FAILURE = re.compile(r"FAIL(ED|URE)?(?![A-Z_])|^\W*not ok\b|[✗✘❌]")
_LIKELY_FAILURE = re.compile(
    r"(?is)\bfail|\b(wrong|incorrect|mismatch)|\bexpected\b.*\b(got|but|actual)\b"
    r"|\bgot\b.*\b(expected|want)|\berror\b.*\b(expected|should|test|line)"
)
_SUCCESS = re.compile(r"(?i)(?<!not )\b(pass(ed)?|ok|success\w*|correct(ly)?|as expected)\b|[✓✔✅]")
_TALLY = re.compile(r"(?i)%\w+ fail|failed\W*%\d*[dilu]")
_SKIPPING = re.compile(r"^\W*(SKIP|IGNORE)")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
_COUNTS_FAILURES = re.compile("fail.*|errors?|errs")
_COUNTS_PASSES = re.compile("pass(ed|es)?|ok|succe.*")


def is_check(node: Node) -> bool:
    """Whether this code can fail a test by itself: by `assert`, a framework or its own means."""
    inner = list(node.walk())
    exits_early = any(isinstance(n, tree.If) and _result(n.then) for n in inner)
    return exits_early or asks_library(node) or bool(failure_marks(node))


def asks_library(node: Node) -> bool:
    """Whether it has an `assert`, an `exit` or an assertion of a framework."""
    return any(s.start == tree.LIBRARY and _FAILS.search(s.name) for s in symbols_in(node))


def asserted(root: Node) -> Iterator[Symbol]:
    """The names in the conditions that decide on a failed `assert` or an `exit`."""
    for node in root.walk():
        for condition, _, taken, _ in _branches(node):
            if _ends_run(taken):
                yield from symbols_in(condition)


def is_ignoring(node: Node) -> bool:
    """Whether it is a call or a `return` by which a test asks its framework to ignore it."""
    if isinstance(node, tree.Return) and isinstance(node.value, tree.Name):
        return node.value.symbol.name in _IGNORES
    return callee_name(node) in _IGNORES


def failure_marks(root: Node, counters: Container[Symbol] | None = None) -> Marks:
    """Where home-made checks count or print a failure. Only `counters` count, if any are given."""
    marks: Marks = {}
    for node in root.walk():
        for condition, truth, taken, other in _branches(node):
            if _is_failing(taken, other, counters):
                marks[condition] = truth
        for choice in node.children() if _PRINTS.search(callee_name(node)) else ():
            for condition, truth, taken, other in _branches(choice):
                if isinstance(taken, tree.String) and isinstance(other, tree.String):
                    words = _text(taken)  # as in `puts(ok ? "PASS" : "FAIL")`
                    is_other = _SUCCESS.search(_text(other)) and not _SUCCESS.search(words)
                    if is_other or _tells_failure(words):
                        marks[condition] = truth
        counts = _counts(node, counters)
        if counts is not None and isinstance(node, tree.Binary) and not is_constant(node.right):
            marks[node.right] = counts  # as in `failures += !ok`
        elif counts and isinstance(node, Expression):
            marks[node] = None
    return marks


def early_returns(test: FunctionDefinition) -> Marks:
    """As `failure_marks`, for a test that ends with `return 0` and may return something else."""
    last = _result(test.body)
    if not (last and is_constant(last)):
        return {}
    return {
        condition: truth
        for node in test.walk()
        for condition, truth, taken, _ in _branches(node)
        if (early := _result(taken)) and is_constant(early) and _text(early) != _text(last)
        if not _is_skipping(taken)
    }


def _ends_run(branch: Node | None) -> bool:
    return any(callee_name(node) in _ENDS_RUN for node in _certain(branch))


def _is_skipping(branch: Node | None) -> bool:
    nodes = _certain(branch)
    return any(is_ignoring(node) or any(map(_SKIPPING.search, _printed(node))) for node in nodes)


def _branches(node: Node) -> Iterator[tuple[Expression, bool, Node | None, Node | None]]:
    """A condition and its truth, with what then runs and what does not."""
    match node:
        case tree.If() | tree.Conditional():
            yield node.condition, True, node.then, node.otherwise
            yield node.condition, False, node.otherwise, node.then
        case tree.Binary(operator="||" | "&&"):
            yield node.left, node.operator == "&&", node.right, None


def _is_failing(taken: Node | None, other: Node | None, counters: Container[Symbol] | None) -> bool:
    own, others = list(_certain(taken)), list(_certain(other))
    if _is_skipping(taken) or _ends_run(taken):
        return False
    printed = "".join(text for node in own for text in _printed(node))
    if _tells_failure(printed):
        return True
    # What is not the way of success is a failure.
    if _SUCCESS.search(printed) or any(isinstance(node, tree.If) for node in own):
        return False
    counted = [{_counts(node, counters) for node in nodes} for nodes in (own, others)]
    if False in counted[1] - counted[0]:
        return True
    is_success = any(_SUCCESS.search(text) for node in others for text in _printed(node))
    has_returned = any(isinstance(node, tree.Return) for node in others)
    return is_success and bool(re.search(r"\w", printed) or (has_returned and not taken))


def _tells_failure(text: str) -> bool:
    if _SUCCESS.search(text):
        return bool(_SURE_FAILURE.search(text)) and not _TALLY.search(text)
    return bool(_SURE_FAILURE.search(text) or _LIKELY_FAILURE.search(text))


def _certain(node: Node | None) -> Iterator[Node]:
    """A node and the parts that run whenever it does."""
    if node:
        yield node
        is_once = isinstance(node, tree.Loop) and node.keyword == "do"
        if is_once or not isinstance(node, tree.If | tree.Conditional | tree.Loop | tree.Switch):
            for child in node.children():
                yield from _certain(child)


def _printed(node: Node) -> list[str]:
    arguments = node.children() if _PRINTS.search(callee_name(node)) else ()
    return [_text(argument) for argument in arguments if isinstance(argument, tree.String)]


def _counts(node: Node, counters: Container[Symbol] | None) -> bool | None:
    """True if it changes a count of failures, False for one of passes, and else None."""
    match node:
        case (
            tree.Unary(operator="++", operand=target)
            | tree.Binary(operator="+=" | "|=", left=target)
            | tree.Binary(operator="=", left=target, right=tree.Number(value=1))
        ) if isinstance(target.type, types.Integer):
            symbol = next(symbols_in(target), None)
        case _:
            return None
    if not symbol or (counters is not None and symbol not in counters):
        return None
    words = words_of(target.name if isinstance(target, tree.Member) else symbol.name)
    if any(map(_COUNTS_FAILURES.fullmatch, words)):
        return True
    is_sum = getattr(node, "operator", "") in ("++", "+=") and words != ["pass"]
    return False if is_sum and any(map(_COUNTS_PASSES.fullmatch, words)) else None


def _result(node: Node | None) -> Expression | None:
    """The value with which this code is certain to return."""
    returns = (inner for inner in _certain(node) if isinstance(inner, tree.Return))
    return next((inner.value for inner in returns), None)


def is_constant(node: Expression) -> bool:
    variables = (symbol for symbol in symbols_in(node) if symbol.kind != "enumerator")
    return not any(variables)


def _text(node: Expression) -> str:
    if isinstance(node, tree.String):
        return COLOUR.sub("", decode(string_bytes(node.text)))
    return "0" if rules.is_null(node) else Printer().expression(node)
