"""What the front end says about C that it cannot take."""

import shutil

import pytest

from testlab.c.compiler import find_compiler
from testlab.c.source import File, Sources, decode
from testlab.c.unit import MAX_DEPTH, translate
from testlab.support.errors import CompileError, LabError, SetupError, UnsupportedError, unknown

COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)] or [""]


def complaint(kind, body):
    """The message about a function whose second line is this."""
    with pytest.raises(kind) as caught:
        translate(Sources((File("bad.c", f"int f(int x) {{\n{body}\n}}\n"),)))
    return str(caught.value)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("body", "word"),
    [("return x +;", "expected"), ("return y;", "undeclared"), ('#include "no.h"', "no.h")],
)
def test_the_compilers_message_has_the_line_and_a_caret(compiler, body, word, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    message = complaint(CompileError, body)
    assert all(part in message for part in ("bad.c:2:", body, word, "^"))
    assert "testlab-" not in message  # the scratch folder


def test_a_flood_of_errors_is_cut_short():
    assert len(complaint(CompileError, "x +;\n" * 200).splitlines()) <= 30


@pytest.mark.parametrize(
    ("body", "what", "column"),
    [
        ("puts(\u201chi\u201d);", "a curly quote", 6),
        ("x = \u2018a\u2019;", "a curly quote", 5),
        ("return\u00a0y;", "a non-breaking space", 7),
        ("return x\u200b;", "an invisible zero-width space", 9),
        ("return x \u2013 1;", "a typographic dash", 10),
        (decode(b"puts(\x93hi\x94);"), "a curly quote", 6),
    ],
    ids=ascii,
)
def test_a_pasted_character_is_named(body, what, column):
    first, _, caret = complaint(CompileError, body).splitlines()
    assert first.startswith(f"bad.c:2:{column}: error: this is {what}")
    assert caret == "  " + "^".rjust(column)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_non_breaking_space_is_named_or_else_does_no_harm(compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    try:
        (unit,) = translate(Sources((File("a.c", "int f(int x) { return\u00a0x\u00a0- 1; }"),)))
    except CompileError as error:
        outcome = str(error)
    else:  # clang takes it for a space
        outcome = unit.functions[0].body.statements[0].value.left.origin.span.text
    assert outcome == "x" or "a non-breaking space" in outcome


def test_curly_quotes_in_strings_and_comments_are_not_blamed():
    assert "undeclared" in complaint(CompileError, 'puts("\u201c"); /* \u2019 */ return y;')


@pytest.mark.parametrize(
    ("body", "what", "column"),
    [
        ('asm("nop");', "inline assembly", 1),
        ('if (x) asm("nop");', "inline assembly", 8),
        ('do __asm__ volatile("nop"); while (x);', "inline assembly", 4),
        ("void *p = &&end; end:;", "a computed goto", 11),
        ("goto *&x; end: &&end;", "a computed goto", 1),
        ("return x ?: 1;", "`?:` without its middle operand", 10),
        ("__label__ end; end:;", "the GNU extension `__label__`", 1),
        ("return __real__ x;", "the GNU extension `__real__`", 8),
        ("struct { int a; } s = {a: 1};", "the syntax at `:`", 25),
    ],
)
def test_an_unsupported_construct_is_named(body, what, column):
    assert complaint(UnsupportedError, body).splitlines() == [
        f"bad.c:2:{column}: testlab cannot handle {what}",
        f"  {body}",
        "  " + "^".rjust(column),
    ]


def test_a_nested_function_is_refused_at_its_line():
    message = complaint(LabError, "int g(void) { return x; }")  # clang refuses it itself
    assert "bad.c:2:" in message
    assert "a nested function" in message or "function definition is not allowed" in message


def test_a_macro_use_that_a_conditional_splits_is_refused():
    body = "#define M(a, b) a\n#if 1\nreturn M(x,\n#else\nreturn M(1,\n#endif\n2);"
    assert "cannot trace this use of the preprocessor" in complaint(UnsupportedError, body)


@pytest.mark.parametrize("link", ["x + ", "if (x) x++; else "])
def test_nesting_has_a_limit(link):
    assert f"limit of {MAX_DEPTH} levels" in complaint(UnsupportedError, link * MAX_DEPTH + "x;")


def test_a_compiler_that_does_not_run_is_named(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(SetupError, match="CC is set to 'no-such-compiler'"):
        find_compiler()


def test_a_notebook_shows_an_error_without_a_traceback():
    assert CompileError("no good")._render_traceback_() == ["CompileError: no good"]


def test_a_long_list_of_choices_is_cut_short():
    assert unknown("entry", "main", map(str, range(99))).endswith("38, 39, ....")
    assert unknown("entry", "main", []).endswith("The choices are: none.")
