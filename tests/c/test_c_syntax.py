"""C as people write it: each case is parsed, printed and compiled again, and must act the same."""

import shutil
from pathlib import Path

import pytest

from testlab.c import tree
from testlab.c.compiler import find_compiler
from testlab.c.printer import Printer
from testlab.c.source import File, Sources, encode
from testlab.c.unit import read_unit, translate
from testlab.support.system import execute

ROOT = Path(__file__).parents[2]
COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)] or [""]

# Bodies of `int f(int x)`, with what they return when x is 3.
BODIES = {
    # operators
    "return (x + 1) * 2 - (x - 1) - - -x;": 3,
    "return x / *&x + + +x;": 4,
    "return x > 0 ? x++, x : (x = 9);": 4,
    "return (x ? 0 : 1) ? 5 : 6;": 6,
    "return sizeof(int) * x + sizeof -x + sizeof(char[3]);": 19,
    "return (unsigned char)-x >> (1 | 2);": 31,
    # declarations
    "int (a), ((b)) = 2, *(*c)[3], (*d[2])(void); return b;": 2,
    "long unsigned const long y = 1; register z = 2; return y + z;": 3,
    "int *n = &x, a[*n][x + 1]; return sizeof a;": 48,
    "int abs(int); extern int global; return abs(global);": 7,
    "enum { A = 2, B, } e = B; return e;": 3,
    '_Static_assert(1, ""); _Alignas(16) int y = x; return y + _Alignof(int);': 7,
    # structs and initialisers
    "struct { int a : 3, : 0; union { int b; char c; }; } s = {1, {2}}; return s.a + s.b;": 3,
    "struct { int a;; int b } s = {.b = x}; return s.b;": 3,
    "int a[] = {[2] = 5, 6, [5 ... 7] = 1}; return a[3] + sizeof a;": 38,
    "return (int[]){1, 2}[1] + (struct s { int a; }){x}.a;": 5,
    # a type's name used for something else
    "T T = x; return T * 2;": 6,
    "for (int T = 0; T < 2; T++) x++; T y = x; return y;": 5,
    "struct { T T; } s = {x}; return s.T;": 3,
    "enum { T = 4 }; return T * x;": 12,
    "T: if (x < 5) { x++; goto T; } return x;": 5,
    # statements
    "if (x) if (!x) return 1; else return 2; return 3;": 2,
    "if (!x) { if (x) return 1; } else return 2; return 3;": 2,
    "goto in; if (0) in: also: x++; return x;": 4,
    "do again: x--; while (x); return x;": 0,
    "for (int x = 0; x < 9; x++) if (x) continue; else break; return x;": 3,
    "switch (x) case 1: case 3: x++; return x;": 4,
    "switch (x) { case 1 ... 3: x++; __attribute__((fallthrough)); default: x++; } return x;": 5,
    # GNU C
    "return 1 + ({ int t = x; t * t; });": 10,
    "typeof(x) y = x; __auto_type z = y; return __extension__ z;": 3,
    "int y __attribute__((unused)) = 0b11, $z = 1; return __builtin_expect(y + $z, 1);": 4,
    # the library's macros
    "assert(x); errno = 0; return isdigit('0' + x) && !isnan(x + 0.5);": 1,
    "struct s { char a; int b[2]; }; return offsetof(struct s, b[1]);": 8,
    'return __func__[0] == *"f";': 1,
    "return _Generic(x, int: 1, default: 2.0);": 1,
    # spellings
    "int a<:2:> = <% 1, 2 %>; return a<:1:>;": 2,
    r"int año = x, caf\u00e9 = 1; return año + café;": 4,
    "int total = 1; to\\\ntal +\\\n= x; return total;": 4,
    'return sizeof "a\\\nb" "c" + sizeof L"d";': 12,
}
PRELUDE = """#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
typedef int T;
int global = -7;
"""
# Whole programs, each of which exits with status 7.
PROGRAMS = {
    "old style": """
        static count, *where = &count; limit = 4;
        add(a, b) register a; char *b; { return a + *b; }
        int (*pick(n))() { return add; }
        main(argc, argv) char **argv; { exit(pick(0)(limit, "\\3") + *where); }""",
    "variable arguments": """#include <stdarg.h>
        int last(int n, ...) { va_list a; va_start(a, n); n = va_arg(a, int); va_end(a); return n; }
        int main(void) { return last(1, 7); }""",
    "packing": """#pragma pack(1)
        struct a { char c; int i; };
        _Pragma("pack()") struct b { char c, d; } __attribute__((packed));;
        int main(void) { return sizeof(struct a) + sizeof(struct b); };""",
    "a header inside a function": """int main(void) {
        #include <stdio.h>
        return stdin ? 7 : 0; }""",
    "#line": '#line 50 "/generated/parser.h"\nint main(void) { return __LINE__ - 43; }',
    "macros": """#define COLOURS(X) X(red) X(green)
        #define DECLARE(name) int name##_count = sizeof #name;
        #define FIRST(a, ...) a
        #define BEGIN {
        #define SEVEN 3 + \\ \n 4
        COLOURS(DECLARE)
        #if 0
        don't "compile this
        #endif
        int main(void) BEGIN return FIRST(SEVEN, 0) + green_count - red_count - 2; }""",
}


def reprint(unit):
    printer = Printer()
    return "\n".join(
        item.header + printer.block(item.body)
        if isinstance(item, tree.FunctionDefinition)
        else printer.statement(item)
        for item in unit.items
    )


def run_reprinted(text, folder):
    (unit,) = translate(Sources((File("case.c", text),)))
    (folder / "case.i").write_bytes(encode(reprint(unit)))
    # In two steps, because zig would look for the system's linker if it were given a .i file.
    find_compiler().run(["-c", "case.i", "-o", "case.o"], folder)
    find_compiler().run(["case.o", "-o", "case", "-lm"], folder)
    return execute([folder / "case"], folder)


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", request.param)
        yield


@pytest.fixture(scope="module")
def results(compiler, tmp_path_factory):
    functions = [f"int f{n}(int x) {{ {body} }}" for n, body in enumerate(BODIES)]
    calls = [f'printf("%d ", f{n}(3));' for n in range(len(BODIES))]
    text = "\n".join([PRELUDE, *functions, "int main(void) {", *calls, "}"])
    output = run_reprinted(text, tmp_path_factory.mktemp("bodies")).stdout
    return dict(zip(BODIES, map(int, output.split()), strict=True))


@pytest.mark.parametrize("body", BODIES)
def test_function(results, body):
    assert results[body] == BODIES[body]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(compiler, name, tmp_path):
    assert run_reprinted(PROGRAMS[name], tmp_path).returncode == 7


def assembly(name, folder):
    """Optimised code without its labels, which extra braces may number differently."""
    lines = find_compiler().run(["-O1", "-g0", "-S", "-o", "-", name], folder).splitlines()
    code = (line.partition("#")[0].rstrip() for line in lines if line.startswith("\t"))
    return [line for line in code if "L" not in line and ".file" not in line]


@pytest.mark.parametrize(
    "path", sorted([*ROOT.glob("data/*/*.c"), *ROOT.glob("tests/cases/*.c")]), ids=lambda p: p.name
)
def test_a_reprinted_file_compiles_to_the_same_code(path, tmp_path, monkeypatch):
    # An old clang refuses goto_label.c. We print the name in `assert` as a string, on purpose.
    monkeypatch.setenv("CC", COMPILERS[0])
    sources = Sources(
        (File(path.name, f"#define __PRETTY_FUNCTION__ 0\n{path.read_text('utf-8')}"),)
    )
    sources.write(tmp_path)
    unit = read_unit(sources, sources.units[0], tmp_path, spans=False)
    # Headers change when optimising, so preprocess the original first.
    find_compiler().run(["-E", path.name, "-o", "original.i"], tmp_path)
    (tmp_path / "again.i").write_bytes(encode(reprint(unit)))
    assert assembly("again.i", tmp_path) == assembly("original.i", tmp_path)


def test_only_needed_parentheses_are_printed():
    printed = {
        "((a)) + (b * c)": "a + b * c",
        "(a - b) - (c - a)": "a - b - (c - a)",
        "a = (b = (c))": "a = b = c",
        "(a ? b : c) ? (a, b) : (b ? c : a)": "(a ? b : c) ? a, b : b ? c : a",
        "-(-a) + -(--a)": "- -a + - --a",
        "(*p)++ + *(p++)": "(*p)++ + *p++",
        "f((a, b), (c))": "f((a, b), c)",
        "((char)(a)) + (char)(a + b)": "(char)a + (char)(a + b)",
    }
    text = f"void g(int a, int b, int c, int *p) {{ {';'.join(printed)}; }}"
    (unit,) = translate(Sources((File("case.c", text),)))
    statements = unit.functions[0].body.statements
    assert [Printer().expression(each.expression) for each in statements] == [*printed.values()]
