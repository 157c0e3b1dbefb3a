"""Stop a `va_arg` that reads more arguments than its function was given.

A call says how many it passes, and the function counts them off. Where we cannot be sure of the
count, as through a pointer or with `va_copy`, nothing is checked.
"""

from testlab.c import tree, types
from testlab.c.reading.lexer import words
from testlab.c.tree import FunctionDefinition


def counted_call(node: tree.Call, text: str) -> str:
    """`text` is a call of one of the program's own functions, by its name."""
    type = node.callee.type
    if not (isinstance(type, types.Function) and type.variadic):
        return text
    if any(isinstance(part, tree.Call) for argument in node.arguments for part in argument.walk()):
        return text  # that call would come between the count and its use
    return f"(testlab_pass({len(node.arguments) - len(type.parameters or ())}), {text})"


def counters(function: FunctionDefinition) -> str:
    """The declarations with which a function starts."""
    is_variadic = getattr(function.symbol.type, "variadic", False)
    return "long testlab_given = testlab_take_passed(), testlab_left = 0; " if is_variadic else ""


def counted_use(
    function: FunctionDefinition | None, node: tree.Opaque, text: str, line: int
) -> str:
    """`text` is the C for something that the tree keeps as text, such as `va_start`."""
    if not (function and counters(function) and _has_one_list(function)):
        return text
    if node.text.startswith("__builtin_va_start"):
        return f"(testlab_left = testlab_given, {text})"
    if node.text.startswith("__builtin_va_arg"):
        return f"(testlab_count_off(&testlab_left, {line}), {text})"
    return text


def _has_one_list(function: FunctionDefinition) -> bool:
    """Whether it uses just one `va_list`, which is its own local and no copy."""
    nodes = list(function.walk())
    texts = [node.text for node in nodes if isinstance(node, tree.Opaque)]
    lists = {words(text)[2] for text in texts if text.startswith("__builtin_va_")}
    own = [node.symbol.name for node in nodes if isinstance(node, tree.Declarator)]
    is_copied = any(text.startswith("__builtin_va_copy") for text in texts)
    return len(lists) == 1 and own.count(*lists) == 1 and not is_copied
