"""Types and constant values. The compiler is the judge."""

import itertools
import shutil

import pytest

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.compiler import DIALECT, find_compiler
from testlab.c.literals import character, number
from testlab.c.printer import Printer
from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.support.system import execute

COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)] or [""]
PRELUDE = """#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
bool b; char c; signed char sc; unsigned char uc; short h; unsigned short uh; int i; unsigned u;
long l; unsigned long ul; long long ll; unsigned long long ull; float f; double d; long double ld;
int *p, a[3], grid[2][3], (*fp)(int); const int k, *kp; void *vp; char *text;
size_t size; int64_t i64; uint8_t u8;
enum colour { RED, GREEN = 5, BLUE, LOWEST_BUT_ONE = BLUE - 5 } e; enum { LOWEST = INT_MIN } n;
struct s { unsigned narrow : 3, full : 32; char name[4]; struct s *next; union { float x; }; } s;
const struct s ks;
"""
NUMBERS = ["b", "c", "sc", "uc", "h", "uh", "i", "u", "l", "ul", "ll", "ull", "f", "d", "ld"]
TYPED = {
    "usual conversions": [f"{x} + {y}" for x, y in itertools.product(NUMBERS, repeat=2)],
    "promotions": [form % x for x in NUMBERS for form in ("-%s", "!%s", "%s++", "%s += d")],
    "operators": ["c << ll", "~uc", "d < f", "p && d", "(i, c)", "u % l", "(short)d", "sizeof c"],
    "conditional": ["i ? c : c", "i ? u : f", "i ? p : 0", "i ? NULL : p", "i ? p : kp"],
    "void pointers": ["i ? vp : p", "i ? kp : vp", "(const void *)p", "&vp"],
    "pointers": ["p + 1", "1 + p", "p - p", "*p", "&p", "*kp", "&k", "fp(1)", "(**fp)(1)"],
    "arrays": ["a", "&a", "1[a]", "grid[1]", "*grid + 1", "&grid[1]", '"ab"', '&"a\\n" "\\u00e9"'],
    "members": ["s.narrow + 0", "s.full + 0", "s.name", "s.next->next", "s.x", "&ks.x", "ks.name"],
    "enums": ["RED", "LOWEST", "e + 0", "n + 0"],
    "headers": ["size", "i64", "u8", "strlen(text)", "sqrtf(f)", "offsetof(struct s, x)", "NAN"],
    "literals": ["'a'", "1u", "1l", "1LLU", "2147483648", "0x80000000", "037777777777", ".5f"],
    "others": ["({ c; })", "&(int[]){1, 2}", "_Generic(c, char: f, default: d)", "(typeof(h))1"],
}
CONSTANTS = {
    "literals": ["017", "0x1F", "0b101", "0xFFFFFFFFFFFFFFFF", "1e3", "0x.8p1", "0.1f", "5."],
    "characters": ["'a'", r"'\n'", r"'\0'", r"'\377'", r"'\x41'", r"'\''", "'\"'", r"'\\'"],
    "division": ["-7 / 2", "-7 % 2", "7 % -2", "7 / 2.0", "-7 / 2u", "1.0f / 3"],
    "wrapping": ["INT_MAX + 1", "0u - 1", "-INT_MIN", "~0ul", "(char)200", "(bool)256"],
    "shifts": ["1 << 31", "-8 >> 1", "1ul << 63", "(char)1 << 8"],
    "comparisons": ["-1 < 1u", "-1 < 1", "-1l < 1u", "0.1f == 0.1", "2 && 0.5", "0 || 0", "!0.5"],
    "conversions": ["(int)-2.9", "(float)16777217", "(bool)0.1", "1 ? -1 : 0u", "1 ? 2 : 0.5"],
    "rounding once": ["(float)0x1000001000000001L", "0x1000001000000001L + 0.0f"],
    "too large": ["1e39f", "1e999", "0x1p9999", "(float)1e300"],
    "names": ["BLUE", "LOWEST_BUT_ONE", "LOWEST", "true", "INT64_MIN", "sizeof grid", "sizeof p"],
}
OPERANDS = ["b", "c", "i", "d", "k", "0", "p", "kp", "vp", "text", "a", "s", "s.narrow", "NULL"]


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", request.param)
        yield find_compiler()


def statements(body, prelude=PRELUDE):
    (unit,) = translate(Sources((File("types.c", f"{prelude}void test(void) {{ {body}; }}"),)))
    return unit.functions[-1].body.statements


def expressions(texts):
    return dict(zip(texts, (each.expression for each in statements(";".join(texts))), strict=True))


def printed(lines, compiler, folder):
    (folder / "ask.c").write_text("\n".join([PRELUDE, "int main(void) {", *lines, "}"]))
    compiler.run(["ask.c", "-o", "ask"], folder)
    return execute([folder / "ask"], folder).stdout.decode().split()


def spell(type):
    if isinstance(type, types.Pointer):
        return f"typeof({spell(type.target)}) *{'const' * type.const}"
    if isinstance(type, types.Array):
        return f"typeof({spell(type.element)}) [{type.length}]"
    return f"{'const ' * type.const}{type}"


@pytest.fixture(scope="module")
def wrong_types(compiler, tmp_path_factory):
    nodes = expressions([*itertools.chain(*TYPED.values())])
    ours = {text: spell(types.decayed(node.type)) for text, node in nodes.items()}
    lines = [f'puts(_Generic(({text}), {ours[text]}: "yes", default: "no"));' for text in ours]
    answers = printed(lines, compiler, tmp_path_factory.mktemp("types"))
    return {text: ours[text] for text, answer in zip(ours, answers, strict=True) if answer == "no"}


@pytest.mark.parametrize("group", TYPED)
def test_type(wrong_types, group):
    assert {text: wrong_types[text] for text in TYPED[group] if text in wrong_types} == {}


@pytest.fixture(scope="module")
def values(compiler, tmp_path_factory):
    """Our value and the compiler's, for each constant."""
    nodes = expressions([*itertools.chain(*CONSTANTS.values())])
    formats = 'double: "%.17g ", float: "%.17g ", unsigned long: "%lu ", long: "%ld "'
    formats += ', unsigned: "%u ", default: "%d "'
    lines = [f"printf(_Generic({text}, {formats}), {text});" for text in nodes]
    answers = printed(lines, compiler, tmp_path_factory.mktemp("values"))
    theirs = [int(each) if each.lstrip("-").isdigit() else float(each) for each in answers]
    pairs = zip(map(constant_value, nodes.values()), theirs, strict=True)
    return dict(zip(nodes, pairs, strict=True))


@pytest.mark.parametrize("text", [*itertools.chain(*CONSTANTS.values())])
def test_constant(values, text):
    ours, theirs = values[text]
    assert ours == theirs


def test_no_value_is_guessed():
    texts = ["i", "k", "1 / 0", "1 << 32", "sizeof s", "'ab'", "(int)1e999", "1e999L", "(1, 2)"]
    texts += ["(int)1e30", "INT_MIN / -1", "0.1L == 0.1", "(long)(long double)9007199254740993"]
    assert {t: constant_value(node) for t, node in expressions(texts).items()} == dict.fromkeys(
        texts
    )


def test_every_character_is_written_as_it_is_read():
    assert [number(character(code)).value for code in range(-128, 128)] == [*range(-128, 128)]


def test_what_the_rules_accept_compiles(compiler, tmp_path):
    operands = expressions(OPERANDS).values()
    infix = ["+", "-", "*", "%", "&", "<<", "<", "==", "&&", "=", "+=", "-=", "%="]
    nodes = [rules.unary(op, x) for op in [*"&*!~-", "++"] for x in operands]
    for x, y in itertools.product(operands, repeat=2):
        nodes += [rules.index(x, y), rules.conditional(number("1"), x, y)]
        nodes += [rules.binary(op, x, y) for op in infix]
    accepted = [Printer().expression(node) for node in nodes if rules.is_well_typed(node)]
    assert {"i % c", "p - p", "p == 0", "kp = p", "s = s", "a[c]", "++p"} <= {*accepted}
    body = "".join(f"{each};\n" for each in accepted)
    (tmp_path / "rules.c").write_text(f"{PRELUDE}void test(void) {{\n{body}}}")
    strict = ["-Werror=int-conversion", "-Werror=incompatible-pointer-types", "-c", "rules.c"]
    done = execute([*compiler.command, *DIALECT, *strict], tmp_path)
    assert [line for line in done.stderr.decode().splitlines() if "error" in line] == []


def test_each_entry_of_an_initialiser_knows_the_part_that_it_sets():
    cases = {
        "int a[] = {1, [3] = 2, 3}": "int[5]: [0] [3] [4]",
        "int b[][2] = {1, 2, {3}}": "int[2][2]: [0][0] [0][1] [1] [1][0]",
        'char c[] = {"ab"}': "char[3]: ",
        'struct p d[] = {1, "a", [2].name[1] = 0}': "struct p[3]: [0].n [0].name [2].name[1]",
        "struct { union { int i; char c; }; int j; } e = {1, 2}": "an unnamed struct: .i .j",
        "int f[1] = {1, 2}": "int[1]: [0] None",
    }
    found = []
    for each in statements(";".join(cases), "struct p { int n; char name[2]; };"):
        paths = [str(node.path) for node in each.walk() if isinstance(node, tree.Element)]
        found.append(f"{each.declarators[0].symbol.type}: {' '.join(paths)}")
    assert found == [*cases.values()]


def test_a_name_means_its_innermost_declaration():
    body = "x; char x; x; { long x; x; } for (float x;;) x; x"
    nodes = (node for each in statements(body, "int x;") for node in each.walk())
    found = [str(node.type) for node in nodes if isinstance(node, tree.Name)]
    assert found == ["int", "char", "long", "float", "char"]


def test_old_style_parameters_have_their_declared_types_or_else_int():
    (unit,) = translate(Sources((File("old.c", "f(a, b, c) char *c; float a[2]; { }"),)))
    (function,) = unit.functions
    assert function.result == types.INT
    assert [str(each.type) for each in function.parameters] == ["float *", "int", "char *"]
    assert function.parameters[0].as_array == types.Array(types.FLOAT, 2)


def test_an_undeclared_function_returns_int_unless_the_compiler_knows_better():
    calls = statements("mine(); sqrt(2); malloc(1)", "")
    assert [each.expression.type for each in calls] == [types.INT, types.DOUBLE, types.UNKNOWN]
