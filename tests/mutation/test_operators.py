"""What each operator makes of a few lines of C."""

import subprocess

import pytest

import testlab as tl
from testlab.c.rules import binary
from testlab.mutation.operators import OPERATORS, SETS, Operator
from testlab.mutation.operators.expression import is_binary

OPERANDS = "int f(int x, int y, int *p, int a[], int b[]) { return x + a[1] + *p + y * 2 + b[0]; }"


def changes(source, operators, original=None, **options):
    mutants = tl.mutate(tl.from_source(source, **options), operators)
    return [m.replacement for m in mutants if original in (None, m.original)]


def body(statements, parameters="int a, int b"):
    return f"int f({parameters}) {{ {statements} }}"


@pytest.mark.parametrize(
    ("operator", "original", "expected"),
    [
        ("SVR", "x", ["y"]),
        ("ASR", "x", ["a[1]", "*p", "b[0]"]),
        ("CSR", "x", ["1", "2", "0"]),
        ("SAR", "*p", ["x", "y"]),
        ("AAR", "*p", ["a[1]", "b[0]"]),
        ("CAR", "*p", ["1", "2", "0"]),
        ("SCR", "2", ["x", "y"]),
        ("ACR", "2", ["a[1]", "*p", "b[0]"]),
        ("SRC", "2", ["1", "0"]),
        ("CNR", "a", ["b"]),
    ],
)
def test_the_table_of_operand_replacements(operator, original, expected):
    assert changes(OPERANDS, operator, original) == expected


@pytest.mark.parametrize(
    ("operator", "expression", "expected"),
    [
        ("AOR", "a + b", ["a - b", "a * b", "a / b", "a % b", "a", "b"]),
        ("AOR", "a*0.5", ["a+0.5", "a-0.5", "a/0.5", "a", "0.5"]),
        ("AOR", "a & b", ["a | b", "a ^ b", "a", "b"]),
        ("AOR", "a << b", ["a >> b", "a", "b"]),
        ("AOR", "a++", ["a--"]),
        ("AOR", "a*-b", ["a+-b", "a- -b", "a/-b", "a%-b", "a", "-b"]),
        ("ROR", "a < b", ["a <= b", "a > b", "a >= b", "a == b", "a != b", "1", "0"]),
        ("LCR", "a && b", ["a || b", "!a == !b", "!a != !b", "1", "0", "a", "b"]),
        ("UOI", "a", ["-a", "a + 1", "a - 1"]),
        ("UOI", "a < b", ["!(a < b)"]),
        ("ABS", "a", ["abs_of(a)", "-abs_of(a)", "trap_on_zero(a)"]),
        ("ABS", "3", []),
        ("CRP", "0", ["1", "-1"]),
        ("CRP", "-1", ["0", "-2"]),
        ("CRP", "0xFFu", ["0x100u", "0xFEu"]),
        ("CRP", "2.0f", ["2.2f", "1.8f"]),
        ("CRP", "0.0", ["0.01", "-0.01"]),
        ("CRP", "'b'", ["'c'", "'a'"]),
        ("CRP", "'&'", ["'\\''", "'%'"]),
    ],
)
def test_expressions(operator, expression, expected):
    assert changes(body(f"return {expression};"), operator, expression) == expected


@pytest.mark.parametrize(
    ("expression", "operator", "line"),
    [
        ("a - b + a", "AOR", "(a - b) * a"),
        ("a - b * a", "AOR", "a - (b + a)"),
        ("a - (b * a)", "AOR", "a - (b + a)"),
        ("a * b", "UOI", "a * (b + 1)"),
        ("a-b", "UOI", "a- -b"),
        ("a /* why */ + b", "AOR", "a /* why */ - b"),
        ("a && b || a", "LCR", "a && b && a"),
        ("a || b || a", "LCR", "(a || b) && a"),
    ],
)
def test_only_the_parentheses_that_the_meaning_needs(expression, operator, line):
    mutants = tl.mutate(tl.from_source(body(f"return {expression};")), operator)
    assert body(f"return {line};") in [mutant.source for mutant in mutants]


@pytest.mark.parametrize(
    ("operator", "statements", "expected"),
    [
        ("SDL", "int c = a; l: a++; if (b) goto l; return c;", [";", ";", ";", ";"]),
        ("RSR", "a++; return 0;", ["return 0;"]),
        ("GLR", "x: a++; y: if (a < b) goto x; return a;", ["goto y;"]),
        ("GLR", "while (a) break; switch (b) { default: break; } return a;", ["continue;"]),
        ("GLR", "goto x; { int v[a]; y: v[0] = 1; } x: return a;", []),
        (
            "SAN",
            "if (a) b++; while (b) { b--; a++; } return a;",
            [
                "trap(); if (a) b++;",
                "{ trap(); b++; }",
                "trap(), b",
                "trap(); b--;",
                "trap(); return a;",
            ],
        ),
        (
            "DER",
            "while (a) { a--; b++; } b *= 2; return b;",
            [
                "while (a) { a--;  } b++;",
                "while (a) { a--; b++; b *= 2; }",
                "do { a--; b++; } while (a);",
            ],
        ),
        (
            "DER",
            "for (int i = 0; i < a; i++) b += i; int c = b; return c;",
            ["{ int i = 0; do b += i; while (i++, i < a); }"],
        ),
    ],
)
def test_statements(operator, statements, expected):
    assert changes(body(statements), operator) == expected


def test_dsa_changes_static_initialisers_and_nothing_else_does():
    source = "int limit = 6 / 1; int f(void) { static int n = 3; return n + limit; }"
    assert changes(source, "DSA") == ["7", "5", "2", "4", "2"]  # not 6 / 0, which cannot compile
    assert changes(source, "CRP,SRC,AOR", "6 / 1") == changes(source, "CRP") == []


def test_named_constants_keep_their_names():
    source = """#include <stdbool.h>
    #define LIMIT (4 + 1)
    enum { RED };
    bool f(int a) { return a == RED ? true : a < LIMIT; }"""
    assert changes(source, "CRP") == ["RED + 1", "RED - 1", "false", "LIMIT + 1", "LIMIT - 1"]
    assert changes(source, "AOR") == []


def test_strings_change_but_formats_and_escapes_do_not():
    source = '#include <stdio.h>\nvoid f(void) { puts("yes"); puts("\\tno"); printf("n %d", 1); }'
    assert changes(source, "CRP") == ['"Xes"', "2", "0"]


def test_types_decide_what_is_made():
    source = """#include <stdio.h>
    void f(const int k, int n, double d, char *p) { n = k; printf("%d", n); if (p == 0) p++; }"""
    assert changes(source, "SVR", "n") == ["d", "k"]  # assigned to, and then given to printf
    assert changes(source, "ROR") == ["p != 0", "1", "0"]
    assert changes(source, "CRP,SCR", "0") == []


def test_sizes_and_labels_are_left_alone():
    statements = "int v[2 + 2]; switch (a) { case 1 + 1: b = sizeof(a + 1); } return v[b];"
    assert changes(body(statements), "AOR,CRP") == []


def test_an_operand_must_be_in_scope():
    statements = "int c = 1; { int a = 2, inner = 3; } return 9;"
    assert changes(body(statements), "SCR", "1") == ["a", "b"]
    assert changes(body(statements), "SCR", "9") == ["a", "b", "c"]


def test_a_macros_argument_is_mutated_once_in_every_copy():
    program = tl.from_source("#define TWICE(x) (x + x)\nint f(int a) { return TWICE(a); }")
    (mutant,) = tl.mutate(program, "UOI").where(original="a", replacement="(a + 1)")
    assert mutant(3) == 8


def test_a_helper_does_not_take_a_name_in_use():
    (mutant, *_) = tl.mutate(tl.from_source("int f(int abs_of) { return abs_of; }"), "ABS")
    assert mutant(-4) == 4


def test_with_a_function_as_entry_only_what_it_reaches_is_mutated():
    source = "int g(int a) { return a; } int f(int a) { return g(a); } int main(void) { return 1; }"
    assert {m.function for m in tl.mutate(tl.from_source(source, entry="f"))} == {"f", "g"}
    assert {m.function for m in tl.mutate(tl.from_source(source))} == {"f", "g", "main"}


@pytest.mark.parametrize("subject", ["sort", "formatter", "next_date"])
def test_ids_do_not_depend_on_the_choice_and_no_text_repeats(subject):
    program = tl.load(subject)
    everything = tl.mutate(program)
    for operator in OPERATORS:
        own = tl.mutate(program, operator)
        assert own == everything.where(operator=operator)
        assert len({program.source, *(mutant.source for mutant in own)}) == len(own) + 1


def test_the_named_sets():
    assert len(SETS["all"]) == 22
    groups = [SETS[name] for name in ("operand", "expression", "statement")]
    assert [len(group) for group in groups] == [11, 5, 6]
    assert set(SETS["all"]) - set(SETS["4-selective"]) == {"SVR", "ASR", "SCR", "CSR"}
    assert set(tl.mutate(tl.load("gcd"), ["Constrained", "sdl"]).counts) == {"ABS", "ROR", "SDL"}


def test_a_new_operator_needs_one_line_in_the_list_and_no_check_of_types(monkeypatch):
    def swap(site):
        if is_binary(site.node, ("-",)):
            yield binary("-", site.node.right, site.node.left)

    monkeypatch.setitem(OPERATORS, "SWP", Operator("expression", "operand swap", swap))
    program = tl.from_source("int f(int a[3], int n) { int *p = a + 2; return *(p - 1) - n; }")
    mutants = tl.mutate(program, "SWP")
    assert [mutant.replacement for mutant in mutants] == ["n - *(p - 1)"]
    assert list(tl.run(mutants, [([1, 2, 3], 2), ([1, 2, 3], 5)])) == [".K"]


def test_an_unknown_operator_lists_the_choices():
    with pytest.raises(tl.LabError, match=r"'RORR'. Did you mean 'ROR'.*AAR.*sufficient"):
        tl.mutate(tl.load("gcd"), "RORR")


@pytest.mark.needs("gcc")
def test_a_saved_mutant_keeps_every_other_byte_and_compiles(tmp_path):
    text = b"\xef\xbb\xbf/* caf\xe9 */\r\nint f(int a)\r\n{\r\n\treturn a;\r\n}\r\n"
    (tmp_path / "my file.c").write_bytes(text)
    mutants = tl.mutate(tl.load(tmp_path / "my file.c"), "UOI,ABS")
    mutants.save(tmp_path / "out")
    assert (tmp_path / "out/UOI-4-1.c").read_bytes() == text.replace(b"n a;", b"n -a;")
    assert mutants["UOI-4-1"].diff.splitlines()[5:7] == ["-\treturn a;", "+\treturn -a;"]
    files = sorted((tmp_path / "out").iterdir())
    assert len(files) == 6
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", *files], check=True)


def test_a_custom_operator_is_one_function():
    def swap(expression):
        if expression.kind == "binary" and expression.operator in ("-", "%"):
            yield "{1} - {0}"
            yield "{0} % {1}"

    program = tl.from_source("double f(int a, int b, double c) { return a - b - c; }")
    mutants = tl.mutate(program, swap)
    assert {m.id: m.source[42:-3] for m in mutants} == {
        "SWAP-1-1": "c - (a - b)",
        "SWAP-1-2": "b - a - c",
        "SWAP-1-3": "a % b - c",
    }
    tests = [(3, 3, 0), (7, 4, 3)]
    assert list(tl.run(mutants, tests)) == ["..", ".K", ".."]
    assert list(tl.run(mutants, tests, engine="compile")) == ["..", ".K", ".."]


@pytest.mark.parametrize(
    ("template", "message"),
    [("{it} +", "not the template"), ("{left}", "Unknown part"), ("other", "names `other`")],
)
def test_a_bad_template_is_explained(template, message):
    with pytest.raises(tl.LabError, match=message):
        tl.mutate(tl.load("gcd"), lambda expression: template)
