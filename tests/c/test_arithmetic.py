"""`c/arithmetic.py` is held equal to the compiler, and each of its translations equal to it."""

import math
import random
import struct
from itertools import product
from typing import NamedTuple

import pytest

import testlab as tl
from testlab.c import arithmetic, types
from testlab.c.compiler import find_compiler
from testlab.c.types import DOUBLE, FLOAT, INT, LONG, UNSIGNED, UNSIGNED_LONG, Integer, Real
from testlab.generation.spin import arithmetic as promela
from testlab.generation.spin.verifier import Verifier
from testlab.metamorphic.relations.expressions import CExpression
from testlab.model import solver, terms
from testlab.support.system import execute

NARROW = ["_Bool", "char", "unsigned char", "short", "unsigned short"]
WIDE = [INT, UNSIGNED, LONG, UNSIGNED_LONG, FLOAT, DOUBLE]  # the types in which C computes
TYPES = [*(types.basic_type(name.split()) for name in NARROW), *WIDE]
ROUNDS_TWICE = 2**60 + 2**36 + 1  # to another float, if it goes by way of a double
REALS = [0.0, -0.0, 1.0, -1.0, 0.1, -0.9, 255.5, -129.0, 2.0**31, 2.0**63, 1e-45, 3e38]


class Case(NamedTuple):
    """An operator on two values of one type, or a cast of the first to `result`."""

    operator: str
    type: Integer | Real
    result: Integer | Real
    a: float
    b: float = 0

    @property
    def code(self):
        return f"({self.result})a" if self.operator == "cast" else f"a {self.operator} b"

    @property
    def crashes(self):
        return arithmetic.crashes(self.operator, self.type, self.a, self.b)

    @property
    def value(self):
        if self.operator == "cast":
            return arithmetic.convert(self.a, self.result)
        if self.operator in arithmetic.COMPARISONS:
            return int(arithmetic.COMPARISONS[self.operator](self.a, self.b))
        return arithmetic.compute(self.operator, self.type, self.a, self.b)


def boundary_values(type):
    if isinstance(type, Real):
        return [arithmetic.convert(x, type) for x in [*REALS, math.inf, -math.inf, math.nan]]
    near = [0, 1, -1, 2, -7, 31, 32, 63, 64, type.min, type.min + 1, type.max, ROUNDS_TWICE]
    return list(dict.fromkeys(map(type.wrap, near)))


def all_cases():
    generator, cases = random.Random(0), []
    for type in WIDE:
        operators = list(arithmetic.EXACT) if isinstance(type, Integer) else ["+", "-", "*", "/"]
        pairs = list(product(boundary_values(type), repeat=2))
        for operator in [*operators, *arithmetic.COMPARISONS]:
            chosen = generator.sample(pairs, 12)
            if isinstance(type, Integer):
                chosen += [(type.min, type.wrap(-1)), (type.max, 0), (type.wrap(-7), 2)]
                chosen += [(type.max, type.bits - 1), (1, type.bits)]
            result = INT if operator in arithmetic.COMPARISONS else type
            cases += [Case(operator, type, result, a, b) for a, b in chosen]
    for type, result in product(TYPES, repeat=2):
        defined = (a for a in boundary_values(type) if arithmetic.can_convert(a, result))
        cases += [Case("cast", type, result, a) for a in defined]
    return cases


CASES = all_cases()
DEFINED = [case for case in CASES if not case.crashes]


def as_bits(value, type):
    """A number as a `long`. A real travels as the bits of a double."""
    if isinstance(type, Real):
        return struct.unpack("q", struct.pack("d", value))[0]
    return LONG.wrap(value)


def shown(bits, type):
    """So that -0.0 is not 0.0, and a NaN is like any other."""
    if isinstance(type, Real):
        return repr(struct.unpack("d", struct.pack("q", bits))[0])
    return repr(type.wrap(bits))


def in_c():
    """The function `long f(int which, long x, long y)`, and its arguments for each case."""
    arms, arguments = {}, []
    for case in CASES:
        load = "real" if isinstance(case.type, Real) else ""
        store = "bits" if isinstance(case.result, Real) else ""
        arm = f"{case.type} a = {load}(x), b = {load}(y); return {store}({case.code});"
        which = arms.setdefault(arm, len(arms))
        arguments.append((which, as_bits(case.a, case.type), as_bits(case.b, case.type)))
    switch = "\n".join(f"case {which}: {{ {arm} }}" for arm, which in arms.items())
    source = f"""union both {{ long bits; double real; }};
        static double real(long x) {{ union both u; u.bits = x; return u.real; }}
        static long bits(double x) {{ union both u; u.real = x; return u.bits; }}
        long f(int which, long x, long y) {{ switch (which) {{ {switch} }} return 0; }}"""
    return source, arguments


def wrong(cases, answers):
    """The cases for which an answer is not what the arithmetic says."""
    expected = ["crash" if case.crashes else repr(case.value) for case in cases]
    rows = zip(cases, answers, expected, strict=True)
    return [(case, answer) for case, answer, right in rows if answer != right]


def test_the_cases_have_both_kinds_of_crash_and_the_long_that_rounds_twice():
    assert {case.operator for case in CASES if case.crashes} == {"/", "%", "<<", ">>"}
    assert Case("cast", LONG, FLOAT, ROUNDS_TWICE) in CASES
    assert arithmetic.convert(float(ROUNDS_TWICE), FLOAT) != arithmetic.convert(ROUNDS_TWICE, FLOAT)


def test_it_computes_what_the_plain_compiler_does(tmp_path):
    source, arguments = in_c()
    defined = (row for case, row in zip(CASES, arguments, strict=True) if not case.crashes)
    rows = ", ".join(f"{{{which}, {x % 2**64}ul, {y % 2**64}ul}}" for which, x, y in defined)
    main = f"""unsigned long rows[][3] = {{{rows}}};
        int main(void) {{
            for (int i = 0; i < {len(DEFINED)}; i++)
                printf("%ld\\n", f(rows[i][0], rows[i][1], rows[i][2]));
        }}"""
    (tmp_path / "plain.c").write_text(f"#include <stdio.h>\n{source}\n{main}\n")
    find_compiler().run(["plain.c", "-o", "plain"], tmp_path)
    lines = execute([tmp_path / "plain"], tmp_path).stdout.split()
    answers = [shown(int(line), case.result) for case, line in zip(DEFINED, lines, strict=True)]
    assert wrong(DEFINED, answers) == []


def test_the_runtime_agrees():
    source, arguments = in_c()
    results = tl.from_source(source, entry="f").results(arguments)
    answers = [
        shown(result.calls[0]["return"], case.result) if result.is_normal else "crash"
        for case, result in zip(CASES, results, strict=True)
    ]
    assert wrong(CASES, answers) == []


def test_z3_agrees():
    def unknown(value, type):
        """A term that only the solver can see through."""
        zero = terms.compute("&", INT, terms.variable("anything", INT), 0)
        is_zero = terms.compare("==", INT, zero, 0)
        return terms.choose(is_zero, value, terms.variable("never", type), type)

    def is_right(case):
        a = unknown(case.a, case.type)
        if case.operator == "cast":
            term = terms.convert(a, case.type, case.result)
        elif case.operator in arithmetic.COMPARISONS:
            term = terms.from_truth(terms.compare(case.operator, case.type, a, case.b))
        else:
            term = terms.compute(case.operator, case.type, a, unknown(case.b, case.type))
        same = terms.matches if math.isnan(case.value) else terms.identical
        return same(term, case.value, case.result)

    one_is_wrong = terms.negation(terms.all_of(*map(is_right, DEFINED)))
    assert isinstance(one_is_wrong, terms.Term)
    assert solver.solve(one_is_wrong, 10**8).status == "unsat"


@pytest.mark.needs("spin")
def test_promela_agrees(tmp_path):
    def is_held(type):
        return isinstance(type, Integer) and type.bits <= 32

    cases = [case for case in CASES if is_held(case.type) and is_held(case.result)]
    a, b = promela.PromelaExpression("a"), promela.PromelaExpression("b")
    steps = {}
    for case in cases:
        if case.operator == "cast":
            crashes, value = promela.FALSE, promela.convert(a, case.type, case.result)
        else:
            crashes = promela.crashes(a, case.operator, b, is_signed=case.type.signed)
            value = promela.operate(a, case.operator, b, is_signed=case.type.signed)
        given = f"a = {promela.literal(case.a)}; b = {promela.literal(case.b)};"
        printed = f'printf("case %d %d\\n", {crashes}, ({crashes} -> 0 : {value}));'
        steps.setdefault(case.type, []).append((case, f"{given} {printed}"))
    macros = "".join(f"#define {head} {body}\n" for head, body in promela.MACROS.items())
    blocks = ("\n".join(line for _, line in step) for step in steps.values())
    body = "".join(f"d_step {{ {block} }};\n" for block in blocks)
    report = Verifier(f"{macros}init {{ int a, b;\n{body}}}\n", ["-DPRINTF"], tmp_path).run("-w10")
    lines = [line.split() for line in report.splitlines() if line.startswith("case ")]
    in_order = [case for step in steps.values() for case, _ in step]
    answers = [
        "crash" if crashed == "1" else repr(case.result.wrap(int(value)))
        for case, (_, crashed, value) in zip(in_order, lines, strict=True)
    ]
    assert wrong(in_order, answers) == []


def test_a_relation_rounds_a_long_to_a_float_as_the_compiler_does():
    program = tl.from_source("float narrow(long n) { return n; }")
    cast = CExpression("(float)n", program, {"n": LONG}, tolerance=0)
    assert cast({"n": ROUNDS_TWICE}) == 2**60 + 2**37
    assert arithmetic.convert(program(ROUNDS_TWICE), FLOAT) == 2**60 + 2**37
