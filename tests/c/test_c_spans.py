"""Every node points at exactly the text that the user typed."""

import shutil
from pathlib import Path

import pytest
import tree_sitter
import tree_sitter_c

from testlab.c import tree
from testlab.c.collecting import read_sources
from testlab.c.reading.lexer import scan
from testlab.c.source import File, Sources, decode, encode
from testlab.c.unit import translate

ROOT = Path(__file__).parents[2]
COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)] or [""]
# tree-sitter's names for the nodes that both parsers have.
KINDS = {
    "binary_expression": tree.Binary,
    "assignment_expression": tree.Binary,
    "unary_expression": tree.Unary,
    "update_expression": tree.Unary,
    "pointer_expression": tree.Unary,
    "conditional_expression": tree.Conditional,
    "subscript_expression": tree.Index,
    "field_expression": tree.Member,
    "cast_expression": tree.Cast,
    "number_literal": tree.Number,
    "char_literal": tree.Number,
    "if_statement": tree.If,
    "for_statement": tree.Loop,
    "while_statement": tree.Loop,
    "do_statement": tree.Loop,
    "switch_statement": tree.Switch,
    "return_statement": tree.Return,
    "compound_statement": tree.Block,
}
KEPT_AS_TEXT = {"array_declarator", "subscript_designator", "sizeof_expression", "enum_specifier"}
MACROS = """#include <assert.h>
#define N 4
#define SUM (4 + 1)
#define PLUS +
#define TWICE(a) ((a) * (a))
#define SHOW(a) (puts(#a), a)
#define JOIN(a, b) a##b
#define ALIAS TWICE
#define NOTHING
#define TAIL 1 + 2
"""
# An expression, and the span of each operation in it, parents first. Brackets mark the operator.
# "?" stands for an operation that no piece of the user's text expands to.
SPANS = {
    "(x + y) * -x": ["(x + y) [*] -x", "x [+] y", "[-]x"],
    "x /* - */ + // *\n\ty++": ["x /* - */ [+] // *\n\ty++", "y[++]"],
    '"é€😀"[x] - y': ['"é€😀"[x] [-] y'],
    "x +\\\n y": ["x [+]\\\n y"],
    "x +\\\n= y": ["x [+\\\n=] y"],
    "x, y, x": ["x, y, x", "x, y"],
    "N*x": ["N[*]x"],
    "SUM*x": ["SUM[*]x", "SUM"],
    "x PLUS y": ["x [PLUS] y"],
    "x * TAIL": ["x * TAIL", "?"],
    "TWICE(x - y)": ["TWICE(x - y)", "x [-] y", "x [-] y"],
    "ALIAS(-x)": ["ALIAS(-x)", "[-]x", "[-]x"],
    "JOIN(x, y) + 1": ["JOIN(x, y) [+] 1"],
    "NOTHING x NOTHING - y NOTHING": ["x NOTHING [-] y"],
    "x\n#if 0\n* 2\n#endif\n+ y": ["x\n#if 0\n* 2\n#endif\n[+] y"],
}
PLACES = ["SUM", "(x + y)", "TWICE(x - y)", "SHOW(x - y)", "assert(x - y)"]


@pytest.fixture(scope="module", params=COMPILERS)
def expressions(request):
    texts = [*SPANS, *PLACES]
    text = MACROS + "void f(int x, int y, int xy) {\n" + ";\n".join(texts) + ";\n}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", request.param)
        (unit,) = translate(Sources((File("spans.c", text),)))
    statements = unit.functions[0].body.statements
    return dict(zip(texts, (each.expression for each in statements), strict=True))


def marked(place):
    if place.operator:
        return place.span.replaced(place.operator, f"[{place.operator.text}]")
    return place.span.text if place.span else "?"


def operations(root):
    return [node for node in root.walk() if isinstance(node, tree.Binary | tree.Unary)]


@pytest.mark.parametrize("text", SPANS)
def test_span(expressions, text):
    assert [marked(node.origin) for node in operations(expressions[text])] == SPANS[text]


def test_a_place_says_what_macros_and_parentheses_did(expressions):
    def subtraction(text):
        return next(node.origin for node in operations(expressions[text]) if node.operator == "-")

    assert expressions["SUM"].origin.is_macro
    assert expressions["SUM"].origin.has_parentheses
    assert expressions["(x + y)"].origin.in_parentheses
    assert subtraction("TWICE(x - y)").copies == 2
    assert subtraction("SHOW(x - y)").quoted
    assert not subtraction("assert(x - y)").quoted
    assert expressions["x * TAIL"].left.origin.extent.text == "x * TAIL"


def tree_sitter_spans(data):
    """The nodes inside function bodies, but for the constants that we keep only as text."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_c.language()))
    waiting = [n for n in parser.parse(data).root_node.children if n.type == "function_definition"]
    while waiting:
        node = waiting.pop()
        signed = node.type == "number_literal" and node.text[:1] in b"+-"  # two nodes in C
        if node.type in KINDS:
            yield tree.Unary if signed else KINDS[node.type], node.start_byte, node.end_byte
        if signed:
            yield tree.Number, node.start_byte + 1, node.end_byte
        if node.type not in KEPT_AS_TEXT:
            label = node.child_by_field_name("value") if node.type == "case_statement" else None
            waiting += (child for child in node.children if child != label)


def our_spans(node):
    """The nodes that can be seen without expanding macros."""
    place = node.origin
    if type(node) in KINDS.values() and place.span and not place.is_macro:
        start = len(encode(place.span.file.text[: place.span.start]))
        hidden = isinstance(node, tree.Return) and not place.span.text.startswith("return")
        if not hidden and getattr(node, "operator", "") != "," and getattr(node, "braces", True):
            yield type(node), start, start + len(encode(place.span.text))
    for child in () if isinstance(node, tree.Opaque) else node.children():
        yield from our_spans(child)


# tree-sitter cannot read old-style definitions, and takes `SWAP(a, b);` and `__LINE__` as typed.
BEYOND_TREE_SITTER = {ROOT / "tests/cases/old_style.c", ROOT / "tests/cases/macro_arguments.c"}
FILES = {*ROOT.glob("data/*/*.c"), *ROOT.glob("tests/cases/*.c")} - BEYOND_TREE_SITTER


@pytest.mark.parametrize("path", sorted(FILES), ids=lambda path: path.name)
def test_tree_sitter_finds_the_same_spans(path, monkeypatch):
    monkeypatch.setenv("CC", COMPILERS[0])  # an old clang refuses the label in goto_label.c
    (unit,) = translate(read_sources([path]))
    ours = {span for function in unit.functions for span in our_spans(function)}
    assert ours
    assert ours == set(tree_sitter_spans(path.read_bytes()))


@pytest.mark.parametrize(
    "data",
    [
        b"#define A 1 + \\\r\n 1\r\nint f(int x) { // a\r\n\treturn x - 1; }\r\n",
        b"#define A\r\rint f(int x) {\r\treturn x - 1; }\r",
        b"\xef\xbb\xbf#define A\n\nint f(int x) {\n\treturn x - 1; }",
        b'/* caf\xe9 */\nchar *s = "\xff\xe9";\nint f(int x) {\n\treturn x - 1; }',
        "/* \u2028 \x85 \f */\n\nint f(int x) {\n\treturn x - 1; }".encode(),
    ],
    ids=["CRLF", "CR", "byte order mark", "Latin-1", "other line separators"],
)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_encodings_and_line_ends(data, compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    (unit,) = translate(Sources((File("text.c", decode(data)),)))
    span = unit.functions[0].body.statements[0].value.origin.span
    assert (span.text, span.line, span.column) == ("x - 1", 4, 9)
    assert encode(unit.file.text) == data


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("a+++b->c<<=1.e+3f", ["a", "++", "+", "b", "->", "c", "<<=", "1.e+3f"]),
        ("a // b \\\n c\n d", ["a", "d"]),
        ("\"/*\" '\"' L'\\''", ['"/*"', "'\"'", "L'\\''"]),
        ("#define Q '\"' /* \"\n */ 1\nx", ["#define Q '\"' /* \"\n */ 1", "x"]),
        ("a\\\n+\\\nb\\\nc", ["a", "+", "b\\\nc"]),
    ],
)
def test_tokens(text, tokens):
    assert [text[start:end] for _, start, end in scan(text)] == tokens
