"""What a program offers to its callers: names for its results, and a function to free them."""

from dataclasses import replace

from testlab.c import tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.naming import callee_name
from testlab.c.types import Integer, Pointer, Type
from testlab.programs.c_writing.subject import Tested
from testlab.suites.interface import find_entry
from testlab.suites.reach import reachable


def with_named_results(program: Tested, type: Type) -> Type:
    """The entry's result, with names such as NOT_FOUND that it returns and that a header defines.

    A number that it could also work out keeps its digits, unless it is negative.
    """
    if not isinstance(type, Integer) or type.enumerators:
        return type
    _, function = find_entry(program.units, program.interface.entry)
    values = [
        node.value for node in function.walk() if isinstance(node, tree.Return) and node.value
    ]
    is_code = all(constant_value(value) is not None for value in values)
    headers = " ".join(file.text for file in program.sources.headers).split()
    named = []
    for value in values:
        name, number = value.origin.extent.text, constant_value(value)
        if name.isidentifier() and name in headers and isinstance(number, int):
            named += [(name, number)] if is_code or number < 0 else []
    return replace(type, enumerators=tuple(named))


def destructor(program: Tested, type: Type) -> str:
    """The one public function that takes just such a pointer and frees something, or ""."""
    if not isinstance(type, Pointer) or type.target.is_arithmetic:
        return ""
    found = [
        function.name
        for unit in program.units
        for function in unit.functions
        if function.symbol.storage == "extern" and function.result == types.VOID
        if [parameter.type.unqualified() for parameter in function.parameters] == [type]
        if "free" in map(callee_name, reachable(program.units, function.name))
    ]
    return found[0] if len(found) == 1 else ""
