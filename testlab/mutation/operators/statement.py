"""The statement group, apart from DER (`loop.py`) and DSA (`constant.py`)."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from testlab.c import helpers, literals, rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.printer import Printer
from testlab.c.tree import Block, Expression, Jump, Label, Node, Statement
from testlab.flow.graph import control_flow
from testlab.mutation.operators.sites import Site, Sites
from testlab.mutation.operators.text import Rewrite, span_of

_block_starts: WeakKeyDictionary[Sites, set[Node]] = WeakKeyDictionary()


def sdl(site: Site) -> Iterator[Rewrite]:
    if is_removable(site):
        yield _becomes(site, tree.Evaluate())


def rsr(site: Site) -> Iterator[Rewrite]:
    node, code = site
    if not (is_removable(site) and code.function):
        return
    if isinstance(node, tree.Return) and (not node.value or constant_value(node.value) == 0):
        return
    zero, result = literals.number("0"), code.function.result.unqualified()
    if result == types.VOID:
        yield _becomes(site, tree.Return())
    elif result.is_scalar and not (isinstance(node, tree.Return) and _returns_null(node)):
        yield _becomes(site, tree.Return(zero))
    elif isinstance(result, types.Record) and (name := result.layout.name):
        empty = tree.Braces(result, (tree.Element(zero.type, "", zero, None),), name)
        yield _becomes(site, tree.Return(empty))


def glr(site: Site) -> Iterator[Rewrite]:
    node, code = site
    if isinstance(node, Jump) and node.keyword == "goto":
        for label in code.nodes:
            if isinstance(label, Label) and label.name != node.label and _may_jump(site, label):
                yield _becomes(site, Jump("goto", label.name))
    elif isinstance(node, Jump) and any(isinstance(n, tree.Loop) for n in code.ancestors(node)):
        yield _becomes(site, Jump("continue" if node.keyword == "break" else "break"))


def san(site: Site) -> Iterator[Rewrite]:
    node, code = site
    if code not in _block_starts:
        blocks = control_flow(code.function).blocks if code.function else ()
        _block_starts[code] = {_start(code, first.syntax) for first, *_ in blocks if first.syntax}
    if node not in _block_starts[code]:
        return
    span, trap = node.origin.extent, helpers.call("trap", code.unit)
    call = Printer().expression(trap)
    if isinstance(node, Expression) and span_of(code.parents[node]):
        if not node.origin.in_parentheses or not code.parents[node].origin.is_macro:
            yield Rewrite(span, f"{call}, {span.text}", {node: rules.binary(",", trap, node)})
    elif isinstance(node, Statement):
        both = Block((tree.Evaluate(trap), node), braces=False)
        yield Rewrite(span, as_one_statement(site, f"{call}; {span.text}"), {node: both})


def _start(code: Sites, node: Node) -> Node:
    """Where to put the trap for the block that starts with this node of the graph."""
    parent = code.parents[node]
    is_decision = isinstance(parent, tree.If | tree.Switch) and isinstance(node, Expression)
    if is_decision or (isinstance(parent, tree.Loop) and node is parent.start):
        node = parent
    while not span_of(node):  # it came from a macro, and may be the first thing in that
        parent = code.parents[node]
        is_first = isinstance(parent, Block) and node is parent.statements[0]
        is_do = isinstance(parent, tree.Loop) and parent.keyword == "do" and node is parent.body
        if parent is code.root or not (is_first or is_do):
            break
        node = parent
    return node


def _becomes(site: Site, new: Statement) -> Rewrite:
    return Rewrite(site.node.origin.extent, Printer().statement(new), {site.node: new})


def _returns_null(node: tree.Return) -> bool:
    return node.value is not None and rules.is_null(node.value)


def as_one_statement(site: Site, text: str) -> str:
    """Several statements, in braces unless they already stand in a block."""
    parent = site.code.parents[site.node]
    return text if isinstance(parent, Block) and parent.braces else f"{{ {text} }}"


def is_removable(site: Site) -> bool:
    """Whether this is a statement that does something, and that no jump enters from outside."""
    node, code = site
    if isinstance(node, tree.Evaluate):
        if node.expression is None or code.gives_value(node):
            return False
    elif not isinstance(node, tree.If | tree.Loop | tree.Switch | Jump | tree.Return):
        return False
    inside = set(node.walk())
    cases = (each for each in inside if isinstance(each, tree.Case))
    if any(binder(code, case, tree.Switch) not in inside for case in cases):
        return False
    labels = {each.name for each in inside if isinstance(each, Label)}
    jumps = (each for each in code.nodes if isinstance(each, Jump) and each.label in labels)
    return not labels or all(jump in inside for jump in jumps)


def binder(code: Sites, node: Node, *kinds: type[Node]) -> Node | None:
    """The nearest loop or switch around a node."""
    return next((each for each in code.ancestors(node) if isinstance(each, kinds)), None)


def _may_jump(site: Site, label: Label) -> bool:
    """C forbids a jump into a statement expression, or into the scope of a variable array."""
    node, code = site
    enclosing = binder(code, label, tree.StatementExpression)
    if label in code.unevaluated or (enclosing and enclosing not in code.ancestors(node)):
        return False
    declarations = (each for each in code.nodes if isinstance(each, tree.Declaration))
    symbols = [each.symbol for d in declarations if d.sizes for each in d.declarators]
    source, target = node.origin.first, label.origin.first
    return all(s.start <= source <= s.end for s in symbols if s.start <= target <= s.end)
