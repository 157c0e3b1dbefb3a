"""Terms as linear arithmetic on whole numbers, in SMT-LIB. A solver is quick at ranges there.

A product or a quotient of two unknowns becomes a function of which a few laws are known. So a
formula may gain solutions, and never loses one. A real stands as its place among all reals of its
type, in their order: 0 is 0.0, -1 is -0.0, and the NaNs lie beyond the infinities.
"""

import math
import re
import struct
from typing import Any

from testlab.c.types import Integer, Real
from testlab.model import terms
from testlab.model.terms import Arithmetic, Term

PRELUDE = """
(define-fun size ((a Int)) Int (ite (< a 0) (- a) a))
(define-fun signed ((is_negative Bool) (a Int)) Int (ite is_negative (- a) a))
(define-fun rank ((a Int)) Int (ite (< a 0) (+ a 1) a))
(declare-fun product (Int Int) Int)
(declare-fun quotient (Int Int) Int)
(declare-fun remainder (Int Int) Int)
(declare-fun both (Int Int) Int)
"""
# Two such factors have a product below the square.
_SMALL = (2**4, 2**8, 2**12, 46_340, 2**24, 2**31)


class IntegerTranslation:
    """`lines` gathers the commands that define the terms. `names` are those that are defined.

    A *coarse* one keeps only the ranges of bit operations and divisions, and so is easier to solve.
    """

    def __init__(self, *, is_coarse: bool = False) -> None:
        self.is_coarse = is_coarse
        self.names: dict[Any, str] = {}
        self.lines: list[str] = []

    def name(self, value: Any, type: Arithmetic | None = None) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float):
            return _numeral(_place(value, type.bits if isinstance(type, Real) else 64))
        if not isinstance(value, Term):
            return _numeral(value)
        for term in terms.parts(value, without=self.names):
            name = f"t{len(self.names)}"
            self.names[term] = name
            self._laws: list[str] = []
            text, sort = self._text(term, name), "Int" if term.type else "Bool"
            self.lines.append(f"(define-fun {name} () {sort} {text})")
            self.lines += [f"(assert {law})" for law in self._laws]
        return self.names[value]

    def _unknown(self, title: object, type: Arithmetic | None, name: str, *operands: str) -> str:
        """A function that only its type restricts."""
        function = title, type and type.name, len(operands)
        if function not in self.names:
            self.names[function] = f"f{len(self.names)}"
            sorts = f"({'Int ' * len(operands)}) {'Int' if type else 'Bool'}"
            self.lines.append(f"(declare-fun {self.names[function]} {sorts})")
        if isinstance(type, Integer) and not _is_whole(type):
            self._laws.append(f"(<= {_numeral(type.min)} {name} {type.max})")
        return (
            f"({self.names[function]} {' '.join(operands)})" if operands else self.names[function]
        )

    def _text(self, term: Term, name: str) -> str:
        operator, type, on = term.operator, term.type, term.on
        if operator == "input":
            return self._unknown(term.operands[0], type, name)
        if operator == "function":
            title, *arguments = term.operands
            operands = [self.name(argument, on) for argument in arguments]
            if isinstance(on, Real) and title in ("fabs", "fabsf", "sqrt", "sqrtf"):
                return self._on_reals(title, term, name, *operands)
            return self._unknown((title, on and on.name), type, name, *operands)
        operands = [self.name(operand, on) for operand in term.operands]
        if operator in ("and", "or", "not", "choose"):
            return f"({operator.replace('choose', 'ite')} {' '.join(operands)})"
        if isinstance(on, Real) or isinstance(type, Real):
            return self._on_reals(operator, term, name, *operands)
        if not isinstance(type, Integer):
            return f"({operator.replace('==', '=')} {' '.join(operands)})"
        if operator == "convert":
            assert isinstance(on, Integer)
            low, high = terms.bounds(term.operands[0])
            fits = type.min <= low and high <= type.max
            is_near = on.bits == type.bits
            return operands[0] if fits else self._wrapped(operands[0], type, name, is_near=is_near)
        if self.is_coarse and operator in ("<<", ">>"):
            if operator == ">>":
                self._laws.append(f"(=> (>= {operands[0]} 0) (<= 0 {name} {operands[0]}))")
            return self._unknown(operator, type, name, *operands)
        text = self._on_integers(operator, term, *operands)
        if operator in "%&|^>>" or (term.low, term.high) != (type.min, type.max):
            return text
        return self._wrapped(text, type, name, is_near=operator in "+-/")

    def _wrapped(self, text: str, type: Integer, name: str, *, is_near: bool) -> str:
        """`is_near` says that the value is less than one turn outside the type's range."""
        if _is_whole(type):
            return text
        low, high, turn = _numeral(type.min), type.max, 2**type.bits
        far = f"(+ (mod (- x {low}) {turn}) {low})"
        if self.is_coarse and not is_near:
            far = self._unknown("wrapped", type, name, "x")
        above, below = (f"(- x {turn})", f"(+ x {turn})") if is_near else (far, far)
        return f"(let ((x {text})) (ite (> x {high}) {above} (ite (< x {low}) {below} x)))"

    def _on_integers(self, operator: str, term: Term, a: str, b: str) -> str:
        """The result before it is wrapped."""
        left, right = term.operands
        if operator in "+-" or (operator == "*" and int in (type(left), type(right))):
            return f"({operator} {a} {b})"
        if operator in ("<<", ">>"):
            assert term.type
            kind = "*" if operator == "<<" else "div"
            if isinstance(right, int):
                return f"({kind} {a} {2 ** (right % term.type.bits)})"
            text = a
            for count in range(1, term.type.bits):
                text = f"(ite (= {b} {count}) ({kind} {a} {2**count}) {text})"
            return text
        if operator in "&|^":
            both = self._both(term, a, b)
            return {"&": both, "|": f"(- (+ {a} {b}) {both})"}.get(
                operator, f"(- (+ {a} {b}) (* 2 {both}))"
            )
        x, y = f"(size {a})", f"(size {b})"
        is_negative = f"(< {a} 0)" if operator == "%" else f"(xor (< {a} 0) (< {b} 0))"
        if isinstance(right, int) and right and not self.is_coarse:
            size = f"({'div' if operator == '/' else 'mod'} {x} {abs(right)})"
        else:
            size = {"*": self._product, "/": self._quotient, "%": self._remainder}[operator](x, y)
        return f"(signed {is_negative} {size})"

    def _product(self, x: str, y: str) -> str:
        p = f"(product {x} {y})"
        self._laws += [
            f"(= {p} (product {y} {x}))",
            f"(ite (or (= {x} 0) (= {y} 0)) (= {p} 0) (>= {p} (+ {x} {y} (- 1))))",
            f"(=> (= {x} 1) (= {p} {y}))",
            f"(=> (= {y} 1) (= {p} {x}))",
            *(f"(=> (and (<= {x} {n}) (<= {y} {n})) (<= {p} {n * n}))" for n in _SMALL),
        ]
        return p

    def _quotient(self, x: str, y: str) -> str:
        q = f"(quotient {x} {y})"
        self._laws += [
            f"(<= 0 {q} {x})",
            f"(=> (> {y} 0) (= (= {q} 0) (< {x} {y})))",
            f"(=> (= {y} 1) (= {q} {x}))",
            f"(=> (> {y} 1) (<= (* 2 {q}) {x}))",
        ]
        return q

    def _remainder(self, x: str, y: str) -> str:
        r = f"(remainder {x} {y})"
        self._laws += [
            f"(<= 0 {r} {x})",
            f"(=> (> {y} 0) (< {r} {y}))",
            f"(=> (< {x} {y}) (= {r} {x}))",
            f"(=> (and (> {y} 0) (<= {y} {x}) (< {x} (* 2 {y}))) (= {r} (- {x} {y})))",
        ]
        return r

    def _both(self, term: Term, a: str, b: str) -> str:
        """The bits that two numbers share. A known mask is taken one run of ones at a time."""
        for mask, other in zip(term.operands, (b, a), strict=True):
            if isinstance(mask, int) and not self.is_coarse:
                bits = f"{mask if mask >= 0 else ~mask:b}"[::-1]
                runs = ((run.start(), len(run[0])) for run in re.finditer("1+", bits))
                parts = (f"(* {2**low} (mod (div {other} {2**low}) {2**n}))" for low, n in runs)
                text = f"(+ 0 0 {' '.join(parts)})"
                return text if mask >= 0 else f"(- {other} {text})"
        text = f"(both {a} {b})"
        assert isinstance(term.type, Integer)
        self._laws += [
            f"(=> (>= {a} 0) (<= 0 {text} {a}))",
            f"(=> (>= {b} 0) (<= 0 {text} {b}))",
            f"(=> (and (< {a} 0) (< {b} 0)) (and (<= {text} {a}) (<= {text} {b})))",
            f"(>= {text} {_numeral(term.type.min)})",
            f"(= (< (- (+ {a} {b}) {text}) 0) (or (< {a} 0) (< {b} 0)))",
            f"(<= (- (+ {a} {b}) {text}) {term.type.max})",
            f"(=> (= {a} {b}) (= {text} {a}))",
        ]
        return text

    def _on_reals(self, operator: str, term: Term, name: str, a: str, b: str = "") -> str:
        def is_number(text: str, type: Arithmetic | None = term.on) -> str:
            return f"(<= (size (rank {text})) {_place(math.inf, type.bits)})" if type else ""

        match operator.removesuffix("f"):
            case "identical":
                return f"(= {a} {b})"
            case "<" | "<=" | "==":
                order = f"({operator.replace('==', '=')} (rank {a}) (rank {b}))"
                return f"(and {is_number(a)} {is_number(b)} {order})"
            case "negate":
                return f"(- (- 1) {a})"
            case "fabs":
                return f"(size (rank {a}))"
            case "sqrt":
                law = f"(>= {name} (- 1))"
            case "*" | "/":
                law = f"(= (< {name} 0) (xor (< {a} 0) (< {b} 0)))"
            case "+" | "-":
                c = b if operator == "+" else f"(- (- 1) {b})"
                law = f"""(and (=> (>= {c} 0) (>= {name} {a})) (=> (>= {a} 0) (>= {name} {c}))
                    (=> (< {c} 0) (<= {name} {a})) (=> (< {a} 0) (<= {name} {c})))"""
            case _ if isinstance(term.on, Integer):  # a conversion
                self._laws.append(is_number(name, term.type))
                law = f"(and (= (< {a} 0) (< {name} 0)) (= (= {a} 0) (= (rank {name}) 0)))"
            case _ if isinstance(term.type, Integer):
                assert term.on
                is_small = f"(<= 0 (rank {a}) {_place(float(term.type.max // 2), term.on.bits)})"
                self._laws.append(f"(=> {is_small} (>= {name} 0))")
                return self._unknown((operator, term.on.name), term.type, name, a)
            case _:
                assert term.on
                assert term.type
                self._laws.append(f"(= {is_number(a)} {is_number(name, term.type)})")
                law = f"(= (< {a} 0) (< {name} 0))"
                if term.on.bits < term.type.bits:
                    law = f"(and {law} (= (= (rank {a}) 0) (= (rank {name}) 0)))"
        if b:  # any arithmetic on a NaN gives one
            law = f"(and {is_number(a)} {is_number(b)} {law})"
        self._laws.append(f"(=> {is_number(name, term.type)} {law})")
        return self._unknown(
            (operator, term.on and term.on.name), term.type, name, *filter(None, (a, b))
        )


def value_of(text: str, type: Arithmetic | None) -> bool | int | float:
    """What a value in a solution stands for."""
    if type is None:
        return text == "true"
    number = int(text.strip("(").replace(" ", "").replace("\n", ""))
    if isinstance(type, Integer):
        return number
    size = min(max(number, -1 - number), _place(math.nan, type.bits)).to_bytes(type.bits // 8)
    return math.copysign(struct.unpack(">f" if type.bits == 32 else ">d", size)[0], number + 0.5)


def _is_whole(type: Integer) -> bool:
    return type.bits > 64


def _numeral(number: int) -> str:
    return str(number) if number >= 0 else f"(- {-number})"


def _place(real: float, bits: int) -> int:
    size = int.from_bytes(struct.pack(">f" if bits == 32 else ">d", abs(real)))
    return size if math.copysign(1, real) > 0 else -1 - size
