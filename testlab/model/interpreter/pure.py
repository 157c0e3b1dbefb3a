"""The functions of the C library that touch no stream.

A test sees what glibc gives. A proof rests only on what the C standard promises.
"""

from typing import Any

from testlab.c import arithmetic, library, tree
from testlab.c.arithmetic import constant_value
from testlab.c.types import CHAR, INT, Pointer, Real, Type
from testlab.model import terms
from testlab.model.interpreter import code
from testlab.model.interpreter.control import Controller
from testlab.model.interpreter.memory import OutsideError
from testlab.model.terms import Number, Term, choose, compare

Arguments = list[tuple[Any, Type]]
STRING = Pointer(CHAR)
_BITS = "blank cntrl punct alnum - - - - upper lower alpha digit xdigit space print graph"
_MASKS = {f"is{name}": 1 << bit for bit, name in enumerate(_BITS.split()) if name != "-"}
_CLASSES = {mask: name for name, mask in _MASKS.items()}
# These have one right answer. Libraries may differ in the last digit of any other.
_EXACT = ("ceil", "fabs", "floor", "fmod", "round", "sqrt", "trunc")


class Library(Controller):
    is_glibc = True  # whether `isalpha` and its kin are taken to give its numbers

    def modelled(self, name: str, *arguments: tuple[Any, Type]) -> tuple[Any, Type]:
        """Call a function of `library.c`."""
        function = (routine := code.library()[name]).definition
        if len(arguments) != len(function.parameters):
            raise OutsideError(f"this call of `{name}`")
        pairs = zip(arguments, function.parameters, strict=True)
        return self.enter(routine, [self.convert(*a, p.type) for a, p in pairs]), function.result

    def pure(self, name: str, arguments: Arguments) -> tuple[Any, Type]:
        if type := library.REAL_FUNCTIONS.get(name):
            return self._mathematical(name, type, arguments), type
        if name in _MASKS and len(arguments) == 1:
            value = self._class(name, self.convert(*arguments[0], INT), name)
            is_settled = (self.is_glibc and name != "isdigit") or self.is_for_every_caller
            return value if is_settled else _or_its_sign(value, name), INT
        if name not in code.library():
            raise OutsideError(f"`{name}`")
        value, result = self.modelled(name, *arguments)
        if name in ("strcmp", "strncmp"):
            value = self._order(name, value, arguments)
        if name in ("toupper", "tolower") and self.is_for_every_caller:
            value = _if_ascii(name, self.convert(*arguments[0], INT), value)
        return value, result

    def classified(self, node: tree.Binary) -> Any:
        match node.left:
            case tree.Index(array=tree.Unary(operand=tree.Call(callee=tree.Name(symbol=table)))):
                name = _CLASSES.get(int(constant_value(node.right) or 0))
                if table.name == "__ctype_b_loc" and name:
                    return self._class(name, self.converted(node.left.index, INT), f"macro {name}")
        return None

    def _class(self, name: str, character: Number, form: str) -> Number:
        classes, _ = self.modelled("model_classes", (character, INT))
        bit = terms.compute("&", INT, classes, _MASKS[name])
        if not self.is_for_every_caller:
            return bit
        if "digit" not in name:
            bit = _if_ascii(name, character, bit)
        value = terms.function(f"library's {form}", INT, INT, character)
        nonzero = choose(terms.is_nonzero(value, INT), value, 1, INT)
        return choose(terms.is_nonzero(bit, INT), nonzero, 0, INT)  # type: ignore[no-any-return]

    def _order(self, name: str, difference: Number, arguments: Arguments) -> Any:
        """Only the sign is promised."""
        if not self.is_for_every_caller:
            targets = (t for string in arguments[:2] for t in self.convert(*string, STRING))
            is_constant = all(target.block.kind not in ("argument", "word") for target in targets)
            return _or_its_sign(difference, name) if is_constant else difference
        value = terms.function(f"library's {name}{self.where}", INT, INT, difference)
        has_sign = compare("==", INT, _sign(value), _sign(difference))
        return choose(has_sign, value, difference, INT)

    def _mathematical(self, name: str, type: Real, arguments: Arguments) -> Number:
        if type.bits > 64 or name.startswith(("ldexp", "scalbn", "nan", "inf", "huge", "copy")):
            raise OutsideError(f"`{name}`")
        values = [self.convert(*argument, type) for argument in arguments]
        is_known = not self.is_for_every_caller or name.removesuffix("f") in _EXACT
        if is_known and not any(isinstance(value, Term) for value in values):
            return arithmetic.math_function(name, *values)
        return terms.function(name, type, type, *values)


def _if_ascii(name: str, character: Number, value: Number) -> Any:
    """What other characters are depends on the library and the locale."""
    other = terms.function(f"library's {name} in a locale", INT, INT, character)
    return choose(terms.within(character, INT, -1, 127), value, other, INT)


def _sign(value: Number) -> Any:
    is_negative = compare("<", INT, value, 0)
    return choose(is_negative, -1, terms.from_truth(terms.is_nonzero(value, INT)), INT)


def _or_its_sign(value: Number, name: str) -> Any:
    """Another library, or a compiler that has the function built in, may give 1 or -1."""
    return choose(terms.variable(f"{name} is built in", None), _sign(value), value, INT)
