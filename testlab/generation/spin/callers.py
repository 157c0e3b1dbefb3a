"""What a program's text leaves open: the state that callers leave, and words that we pass over."""

import re
from collections.abc import Iterator

from testlab.c import library, tree, types
from testlab.c.tree import Symbol
from testlab.execution.program import Program
from testlab.flow.lifetimes import addressed
from testlab.generation.spin.memory import identity, refusal
from testlab.generation.spin.order import written

_EXTENSION = re.compile(r"\b(__attribute(__)?|__asm(__)?|asm)\b")
_HARMLESS = re.compile(
    r"__attribute(__)? \( \( ((__)?"
    r"(unused|used|noinline|always_inline|cold|hot|deprecated|warn_unused_result|noreturn|nothrow)"
    r"(__)? (, )?)*\) \)"
)


def open_variables(program: Program) -> dict[object, Symbol]:
    """The globals and statics that may hold anything when a caller calls the entry."""
    if program._interface.is_main:
        return {}
    items = [item for unit in program._units for item in unit.items]
    nodes = [node for item in items for node in item.walk()]
    changed = {*map(written, nodes), *(symbol for item in items for symbol in addressed(item))}
    return {
        identity(symbol): symbol
        for symbol in (node.symbol for node in nodes if isinstance(node, tree.Declarator))
        if symbol.kind == "variable" and not types.innermost(symbol.type).const
        if symbol.storage == "extern" or (symbol.storage == "static" and symbol in changed)
    }


def refuse_unmodelled(program: Program) -> None:
    """Refuse what may change a program's meaning, though no node of its graphs shows it."""
    for unit in program._units:
        for function in unit.functions:
            if function.name in library.NEVER_RETURN:  # the graph takes it for the library's
                raise refusal(f"a function of your own called {function.name}", function)
        for node in (node for item in unit.items for node in item.walk()):
            for text in _texts(node):
                own = " ".join(re.findall(r"\w+|\S", text.rpartition("\n")[2]))
                if _EXTENSION.search(_HARMLESS.sub("", own)):
                    raise refusal("this attribute", node)
        if re.search(r"pragma\W+(weak|redefine_extname|GCC\s+optimize)", unit.file.text):
            raise refusal("a pragma that changes how the program is built", None)
        if "volatile" in unit.names and open_variables(program):
            raise refusal("volatile variables, which may change at any time", None)


def _texts(node: tree.Node) -> Iterator[str]:
    """The C that the tree keeps as text."""
    match node:
        case (
            tree.FunctionDefinition(header=text)
            | tree.Declaration(specifiers=text)
            | tree.Declarator(text=text)
            | tree.Cast(type_name=text)
            | tree.Braces(type_name=text)
            | tree.Opaque(text=text)
        ):
            yield text
