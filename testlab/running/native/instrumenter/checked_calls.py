"""Write each call of the C library so that the runtime checks what it reads and writes."""

import re

from testlab.c import classroom, libc, rules, tree, types
from testlab.c.printer import Printer
from testlab.c.tree import Expression
from testlab.c.types import Integer, Pointer, Real
from testlab.running.native.instrumenter.accesses import length_of, name_of
from testlab.running.native.instrumenter.writer import UnitWriter

# Which argument is the format.
_FORMAT_AT = {"printf": 0, "fprintf": 1, "sprintf": 1, "snprintf": 2, "asprintf": 1}
_FORMAT_AT |= {"scanf": 0, "fscanf": 1, "sscanf": 1}
_FORMAT_AT |= {"msvc_scanf_s": 0, "msvc_fscanf_s": 1, "msvc_sscanf_s": 1}
_FORMAT_AT |= {"msvc_sprintf_s": 2, "msvc_snprintf_s": 3}
_FORMAT_AT |= {name: 0 for name in classroom.FUNCTIONS if name.startswith("cs50_")}
# These may not write past an array even where it is only a field or a row of a larger object.
_WRITE_TEXT = "strcpy stpcpy strncpy strcat strncat sprintf snprintf scanf fscanf sscanf fgets gets"
_WRITE_TEXT += "".join(f" msvc_{name}_s" for name in _WRITE_TEXT.split()) + " msvc_itoa"
# These have no stand-in, so their strings are checked before the call.
_READ_STRING = """atoi atol atoll atof strtol strtoll strtoul strtoull strtod strtof strtold strchr
    strrchr index rindex puts fputs getenv remove unlink open"""
_READ_TWO_STRINGS = "strstr strcasestr strspn strcspn strpbrk strcasecmp strcoll fopen rename"
_STRINGS = dict.fromkeys(_READ_STRING.split(), 1) | dict.fromkeys(_READ_TWO_STRINGS.split(), 2)
_CLASSIFIES = re.compile("is(alnum|alpha|blank|cntrl|graph|lower|print|punct|space|upper|xdigit)")
_STREAM = re.compile(r"\b(_IO_FILE|__sFILE|FILE) \*$")


def checked_call(writer: UnitWriter, node: tree.Call) -> str | None:
    """None for a call of one of the program's own functions, which needs no check."""
    callee = node.callee
    if not isinstance(callee, tree.Name) or callee.symbol.kind != "function":
        return _library_call(writer, node, "")
    if not writer.homes.is_library(callee.symbol):
        return None
    if ending := libc.STOPS.get(callee.symbol.name):
        return f"testlab_stop({ending}, {writer.line})"
    return _library_call(writer, node, callee.symbol.name)


def origin(writer: UnitWriter, kinds: str = "0") -> str:
    """Tells the runtime where the next call of the library stands, and the types in its `...`."""
    return f'testlab_from({writer.line}, "{writer.homes.function}", {kinds})'


def _library_call(writer: UnitWriter, node: tree.Call, name: str) -> str:
    """A call of the named function, or with no name one through a pointer, which may be any."""
    line, plain = writer.line, name.removeprefix("__builtin_")
    if plain == "strcmp" and all(isinstance(text, tree.String) for text in node.arguments):
        return Printer().expression(node)  # which the compiler works out, as -1, 0 or 1
    kinds = "0"
    if plain in _FORMAT_AT:
        kinds = '"' + "".join(map(_kind, node.arguments[_FORMAT_AT[plain] + 1 :])) + '"'
    from_here = origin(writer, kinds)
    passed = [types.decayed(argument.type) for argument in node.arguments]
    has_pointers = any(isinstance(type, Pointer) for type in passed)
    may_stop = name == plain and (has_pointers or not libc.is_known(name))
    needs_origin = not name or plain in libc.CHECKED or may_stop
    callee, arguments = writer.operand(node, node.callee), []
    for position, argument in enumerate(node.arguments):
        if isinstance(argument, tree.String) and not needs_origin:
            text = argument.text  # the compiler itself reads it, as in `__builtin_nan("")`
        else:
            text = writer.operand(node, argument)
        if needs_origin and any(isinstance(inner, tree.Call) for inner in argument.walk()):
            text = f"({{ __auto_type testlab_a = (0, {text}); {from_here}; testlab_a; }})"
        if _CLASSIFIES.fullmatch(name):
            text = f"testlab_character({text}, {line})"
        elif name and needs_origin:
            text = _checked(plain, node, position, text)
        arguments.append(text)
    call = f"{callee}({', '.join(arguments)})"
    if plain in ("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"):
        call = f"testlab_landed({call})"
    elif any(text.startswith(("TESTLAB_LEND(", "testlab_part(")) for text in arguments):
        call = f"TESTLAB_LOAN(({call}), {line})"
    return f"({from_here}, {call})" if needs_origin else call


def _checked(name: str, call: tree.Call, position: int, text: str) -> str:
    """An argument, with the check that the function needs for it."""
    argument = call.arguments[position]
    type = types.decayed(argument.type)
    if "printf" in name and isinstance(type, Real) and type.bits <= 64:
        return f"testlab_printable({text})"
    if name in _WRITE_TEXT.split() and isinstance(argument, tree.Member | tree.Index):
        length = length_of(argument)
        if length and type == Pointer(types.CHAR):
            return f"testlab_part({text}, {length}, {name_of(argument)})"
        return text
    is_known = name in libc.CHECKED or name in classroom.FUNCTIONS or name.endswith("jmp")
    if is_known or not isinstance(type, Pointer) or isinstance(type.target, types.Function):
        return text
    if position < _STRINGS.get(name, 0):
        return f"testlab_string({text})"
    if _STREAM.search(str(type)):
        return f"testlab_stream({text})"
    parameters = rules.signature(call.callee).parameters or ()
    wanted = types.decayed(parameters[position]) if position < len(parameters) else None
    size = types.size_of(wanted.target) if isinstance(wanted, Pointer) else None
    return f"TESTLAB_LEND(({text}), {size if size and size > 1 else 0})"


def _kind(argument: Expression) -> str:
    """The letter by which `runtime/printing.c` knows a type."""
    match types.decayed(argument.type):
        case Integer():
            return "i"
        case Pointer():
            return "p"
        case Real(bits=bits):
            return "d" if bits <= 64 else "L"
    return "\\?"
