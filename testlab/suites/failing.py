"""The ways in which test code says that a test has failed, or is to be ignored."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile

from testlab.c import rules, tree, types
from testlab.c.literals import string_bytes
from testlab.c.naming import callee_name, symbols_in
from testlab.c.printer import Printer
from testlab.c.source import decode
from testlab.c.tree import Expression, FunctionDefinition, Node, Symbol
from testlab.suites.mentions import TestCode, words_of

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
_HEADLINE = re.compile(r"(?i)\bfail(ed|ure)?\s*[:!-]")
_TALLY = re.compile(r"(?i)%\w+ fail|failed\W*%\d*[dilu]")
_SKIPPING = re.compile(r"^\W*(SKIP|IGNORE)")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
_COUNTS_FAILURES = re.compile("fail.*|errors?|errs")
_COUNTS_PASSES = re.compile("pass(ed|es)?|ok|succe.*")


def is_check(node: Node) -> bool:
    """Whether this code can fail a test by itself: by `assert`, a framework or its own means."""
    inner = list(node.walk())
    exits_early = any(isinstance(n, tree.If) and _result(n.then) for n in inner)
    return exits_early or asks_library(node) or bool(counted_marks(node) or printed_marks(node))


def asks_library(node: Node) -> bool:
    """Whether it has an `assert`, an `exit` or an assertion of a framework."""
    return any(s.start == tree.LIBRARY and _FAILS.search(s.name) for s in symbols_in(node))


def has_assertion(root: Node) -> bool:
    """As `asks_library`, but a mere guard against a null pointer is no assertion."""
    names = {symbol.name for symbol in symbols_in(root) if symbol.start == tree.LIBRARY}
    if any(map(_FAILS.search, names - _ENDS_RUN)):
        return True
    branches = (branch for node in root.walk() for branch in _branches(node))
    return any(_ends_run(taken) and not _is_guard(test) for test, _, taken, _ in branches)


def prints(root: Node) -> bool:
    return any(map(_is_print, root.walk()))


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


def counted_marks(root: Node, counters: Container[Symbol] | None = None) -> Marks:
    """Where home-made checks count a failure, or miss a pass. Any `counters` are the only ones."""
    marks: Marks = {}
    for node in root.walk():
        for condition, truth, taken, other in _branches(node):
            own, others = ({_counts(n, counters) for n in _certain(b)} for b in (taken, other))
            if False in others - own and not _is_undecided(taken):
                marks[condition] = truth
        counts = _counts(node, counters)
        if counts is not None and isinstance(node, tree.Binary) and not is_constant(node.right):
            marks[node.right] = counts  # as in `failures += !ok`
        elif counts and isinstance(node, Expression):
            marks[node] = None
    return marks


def printed_marks(root: Node, code: TestCode | None = None) -> Marks:
    """Where they print a failure, or miss printing a pass. With `code`, a helper may print it."""
    marks: Marks = {}
    rests = _rests(root)
    for node in root.walk():
        for condition, truth, taken, other in _branches(node):
            after = rests.get(node, ())
            if _says_failure(taken, other, after, code):
                marks[condition] = truth
    for choice in _shown(root):
        for condition, truth, taken, other in _branches(choice):
            if isinstance(taken, tree.String) and isinstance(other, tree.String):
                words, opposite = _text(taken), _text(other)  # as in `puts(ok ? "PASS" : "FAIL")`
                is_other = _SUCCESS.search(opposite) and not _SUCCESS.search(words)
                if is_other or _tells_failure(words, opposite):
                    marks[condition] = truth
    return marks


def prints_in_vain(root: Node, code: TestCode) -> bool:
    """Whether one of its branches says FAIL, and does nothing but print."""
    branches = (taken for node in root.walk() for _, _, taken, _ in _branches(node))
    return any(
        not any(_acts(node, code) for node in taken.walk())
        for taken in branches
        if taken and _SURE_FAILURE.search(_words(taken, code))
    )


def returned_truths(test: FunctionDefinition) -> Marks:
    """A test that ends with `return got == 3` fails if that is false."""
    match _result(test.body):
        case tree.Binary(operator="==" | "&&") as truth if "test" in test.name.lower():
            return {truth: False}
    return {}


def early_returns(test: FunctionDefinition) -> Marks:
    """Where a test that ends with `return 0` returns something else."""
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


def _is_guard(condition: Expression) -> bool:
    """Whether it only asks if a variable is null."""
    nodes = list(condition.walk())
    names = [node for node in nodes if isinstance(node, tree.Name)]
    looks_inside = any(
        isinstance(node, tree.Member | tree.Index) or getattr(node, "operator", "") == "*"
        for node in nodes
    )
    is_pointer = len(names) == 1 and isinstance(names[0].symbol.type, types.Pointer)
    return is_pointer and not looks_inside


def _is_undecided(branch: Node | None) -> bool:
    """It needs no mark if it skips the test, ends the run, or goes on to ask something else."""
    asks = any(isinstance(node, tree.If) for node in _certain(branch))
    return asks or _is_skipping(branch) or _ends_run(branch)


def _says_failure(
    taken: Node | None, other: Node | None, after: Sequence[Node], code: TestCode | None
) -> bool:
    """A branch does if it tells of a failure, or if it is the way round a word of success."""
    if _is_skipping(taken) or _ends_run(taken) or _ends_run(other):
        return False
    words, opposite = _words(taken, code), _words(other, code)
    if _tells_failure(words, opposite):
        return True
    if taken and any(_SUCCESS.search(_words(node, code)) for node in taken.walk()):
        return False
    if not taken:
        return bool(_SUCCESS.search(opposite) and _jump(other))
    jump = _jump(taken)
    if not other and jump in ("return", "goto"):
        opposite = "".join(_words(node, code) for node in after)
    return bool(_SUCCESS.search(opposite) and (re.search(r"\w", words) or jump == "goto"))


def _tells_failure(text: str, opposite: str) -> bool:
    """With words of both kinds, only capitals decide, or a headline that has no opposite."""
    if success := _SUCCESS.search(text):
        is_headline = not opposite and _HEADLINE.search(text, 0, success.start())
        return bool(_SURE_FAILURE.search(text) or is_headline) and not _TALLY.search(text)
    is_likely = _LIKELY_FAILURE.search(text) and not _SURE_FAILURE.search(opposite)
    return bool(_SURE_FAILURE.search(text) or is_likely)


def _rests(root: Node) -> dict[Node, Sequence[Node]]:
    """What follows each `if` in its block, up to a label."""
    return {
        statement: list(takewhile(_is_no_label, block.statements[position + 1 :]))
        for block in root.walk()
        if isinstance(block, tree.Block)
        for position, statement in enumerate(block.statements)
        if isinstance(statement, tree.If) and _jump(statement.then)
    }


def _is_no_label(statement: Node) -> bool:
    return not isinstance(statement, tree.Label | tree.Case)


def _jump(branch: Node | None) -> str:
    """The keyword by which it is certain to leave, if any."""
    jumps = (node for node in _certain(branch) if isinstance(node, tree.Return | tree.Jump))
    return next((getattr(jump, "keyword", "return") for jump in jumps), "")


def _shown(root: Node) -> Iterator[Node]:
    """What is printed, directly or through a variable that serves nothing else."""
    nodes = list(root.walk())
    arguments = dict.fromkeys(part for call in filter(_is_print, nodes) for part in call.children())
    yield from arguments
    names = [node for node in nodes if isinstance(node, tree.Name)]
    only_shown = {name.symbol for name in names} - {n.symbol for n in names if n not in arguments}
    for node in nodes:
        if isinstance(node, tree.Declarator) and node.symbol in only_shown and node.value:
            yield node.value


def _words(branch: Node | None, code: TestCode | None) -> str:
    """What it is certain to print, by itself or through a helper."""
    words = []
    for node in _certain(branch):
        words += _printed(node)
        helper = _helper(node, code)
        if own := [text for inner in _certain(helper) for text in _printed(inner)]:
            words += own + [_text(n) for n in node.children() if isinstance(n, tree.String)]
    return "".join(words)


def _helper(node: Node, code: TestCode | None) -> FunctionDefinition | None:
    """The function that a node calls, if that only reports: it checks and tests nothing."""
    if not (code and callee_name(node)):
        return None
    found = code.definition(next(symbols_in(node)))
    if not isinstance(found, FunctionDefinition) or code.uses_module(found):
        return None
    is_straight = not any(isinstance(inner, tree.If | tree.Switch) for inner in _certain(found))
    return found if is_straight else None


def _acts(node: Node, code: TestCode) -> bool:
    """Whether it may do more than to print."""
    if helper := _helper(node, code):
        return any(_acts(inner, code) for inner in helper.walk() if not _helper(inner, code))
    if isinstance(node, tree.Call):
        return not _is_print(node)
    is_change = getattr(node, "operator", "") in (*rules.ASSIGNMENTS, "++", "--")
    return is_change or isinstance(node, tree.Jump) or bool(_result(node))


def _certain(node: Node | None) -> Iterator[Node]:
    """A node and the parts that run whenever it does."""
    if node:
        yield node
        is_once = isinstance(node, tree.Loop) and node.keyword == "do"
        if is_once or not isinstance(node, tree.If | tree.Conditional | tree.Loop | tree.Switch):
            for child in node.children():
                yield from _certain(child)


def _is_print(node: Node) -> bool:
    return bool(_PRINTS.search(callee_name(node)))


def _printed(node: Node) -> list[str]:
    arguments = node.children() if _is_print(node) else ()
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
