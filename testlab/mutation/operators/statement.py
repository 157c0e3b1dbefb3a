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

_known_starts: WeakKeyDictionary[Sites, set[Node]] = WeakKeyDictionary()


def sdl(site: Site) -> Iterator[Rewrite]:
    """Statement deletion: a statement becomes the empty one. Labels and declarations stay.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { n++; return n; }"), "SDL")
    2 mutants of program
      SDL-1-1     n++;  →  ;
      SDL-1-2     return n;  →  ;
    """
    if is_removable(site):
        yield _becomes(site, tree.Evaluate())


def rsr(site: Site) -> Iterator[Rewrite]:
    """Return statement replacement: a statement becomes a return, of zero if a value is due.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { n++; return n; }"), "RSR")
    2 mutants of program
      RSR-1-1     n++;  →  return 0;
      RSR-1-2     return n;  →  return 0;
    """
    node, code = site
    if not (is_removable(site) and code.function):
        return
    if isinstance(node, tree.Return) and (not node.value or constant_value(node.value) == 0):
        return  # it is such a return already
    zero, result = literals.number("0"), code.function.result.unqualified()
    if result == types.VOID:
        yield _becomes(site, tree.Return())
    elif result.is_scalar and not _returns_null(node):
        yield _becomes(site, tree.Return(zero))
    elif isinstance(result, types.Record) and result.layout.name:
        empty = tree.Braces(result, (tree.Element(zero.type, "", zero, None),), result.layout.name)
        yield _becomes(site, tree.Return(empty))


def glr(site: Site) -> Iterator[Rewrite]:
    """Goto label replacement: a `goto` takes another label.

    Inside a loop, `break` and `continue` also become each other. From Mothra (King and Offutt,
    1991).

    >>> import testlab as tl
    >>> source = "int f(int n) { while (n--) if (n == 3) break; return n; }"
    >>> tl.mutate(tl.from_source(source), "GLR")
    1 mutant of program
      GLR-1-1     break;  →  continue;
    """
    node, code = site
    if isinstance(node, Jump) and node.keyword == "goto":
        for label in code.nodes:
            if isinstance(label, Label) and label.name != node.label and _may_jump(site, label):
                yield _becomes(site, Jump("goto", label.name))
    elif isinstance(node, Jump) and nearest(code, node, tree.Loop):
        yield _becomes(site, Jump("continue" if node.keyword == "break" else "break"))


def san(site: Site) -> Iterator[Rewrite]:
    """Statement analysis: a basic block starts with a trap.

    A test kills the mutant just by reaching the block, so to kill them all is block coverage. From
    Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { if (n) n--; return n; }"), "SAN")
    3 mutants of program
      SAN-1-1     if (n) n--;  →  trap(); if (n) n--;
      SAN-1-2     n--;  →  { trap(); n--; }
      SAN-1-3     return n;  →  trap(); return n;
    """
    node, code = site
    if node not in _block_starts(code):
        return
    span, trap = node.origin.extent, helpers.call("trap", code.unit)
    call = Printer().expression(trap)
    if isinstance(node, Statement):
        both = Block((tree.Evaluate(trap), node), braces=False)
        yield Rewrite(span, as_one_statement(site, f"{call}; {span.text}"), {node: both})
    elif isinstance(node, Expression) and _may_gain_comma(site):  # a loop's condition or step
        yield Rewrite(span, f"{call}, {span.text}", {node: rules.binary(",", trap, node)})


def _may_gain_comma(site: Site) -> bool:
    """A comma must not part the arguments of a macro."""
    node, parent = site.node, site.code.parents[site.node]
    return bool(span_of(parent)) and not (node.origin.in_parentheses and parent.origin.is_macro)


def _block_starts(code: Sites) -> set[Node]:
    if code not in _known_starts:
        blocks = control_flow(code.function).blocks if code.function else ()
        _known_starts[code] = {_start(code, first.syntax) for first, *_ in blocks if first.syntax}
    return _known_starts[code]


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
    """The change that puts a new statement in the place of the site's."""
    return Rewrite(site.node.origin.extent, Printer().statement(new), {site.node: new})


def _returns_null(node: Node) -> bool:
    return isinstance(node, tree.Return) and node.value is not None and rules.is_null(node.value)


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
    cases = (part for part in inside if isinstance(part, tree.Case))
    if any(nearest(code, case, tree.Switch) not in inside for case in cases):
        return False
    labels = {part.name for part in inside if isinstance(part, Label)}
    jumps = (jump for jump in code.nodes if isinstance(jump, Jump) and jump.label in labels)
    return not labels or all(jump in inside for jump in jumps)


def nearest(code: Sites, node: Node, *kinds: type[Node]) -> Node | None:
    """The nearest node of one of these kinds around a node."""
    return next((outer for outer in code.ancestors(node) if isinstance(outer, kinds)), None)


def _may_jump(site: Site, label: Label) -> bool:
    """C forbids a jump into a statement expression, or into the scope of a variable array."""
    node, code = site
    enclosing = nearest(code, label, tree.StatementExpression)
    if label in code.unevaluated or (enclosing and enclosing not in code.ancestors(node)):
        return False
    source, target = node.origin.first, label.origin.first
    for declaration in code.nodes:
        if isinstance(declaration, tree.Declaration) and declaration.sizes:
            for declarator in declaration.declarators:
                start, end = declarator.symbol.start, declarator.symbol.end
                if start <= target <= end and not start <= source <= end:
                    return False
    return True
