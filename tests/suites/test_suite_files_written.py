"""Every form that is written reads back equal, or is refused."""

import csv
import functools
import os
import tempfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from testlab.c.source import File, Sources, decode
from testlab.c.unit import translate
from testlab.suites.calls import EntryCall, Test
from testlab.suites.interface import describe
from testlab.suites.suite import make_suite
from testlab.support.errors import LabError, SuiteError

SOURCE = """
struct item { char tag; double weight; char *name; };
char *text(char *s, char c, char **words) { return s; }
double number(long test, double x, _Bool b, struct item *expected) { return x; }
char letter(void) { return 0; }
void print(const char *s) {}
int main(void) { return 0; }
"""
TRICKY = [
    *(
        "",
        " ",
        "\n",
        "\r\n",
        "\t",
        "\0",
        '"',
        '""',
        "'",
        "\\",
        ",",
        ";",
        "\ufeff",
        "\udce9",
        "\xa0",
    ),
    *("=1+1", "-", "-5", "@", "null", "TRUE", "#N/A", "1,5", "007", "nan", "[]", "<", "é", "a"),
    *('"=a"', '{"return": "a"}', "_x000D_", "x005F_", "stdin", "sep=;", "# test: a"),
]
texts = st.one_of(
    st.lists(st.sampled_from(TRICKY), max_size=3).map("".join),
    st.lists(st.integers(0, 0xD7FF).map(chr), max_size=5).map("".join),
    st.binary(max_size=5).map(decode),
)
strings = st.none() | texts
chars = st.integers(-128, 127)
names = st.sampled_from(["", "a", "t1", "t10", "b c", "=x", "null", "é", "1.5", '"', "#"])
items = st.fixed_dictionaries({"tag": chars, "weight": st.floats(), "name": strings})


def calls(arguments, expected):
    parts = st.fixed_dictionaries({}, optional=expected)
    return st.builds(EntryCall, st.fixed_dictionaries(arguments), parts)


def suites(call, most_calls=2):
    several = st.lists(call, min_size=1, max_size=most_calls).map(tuple)
    return st.lists(st.builds(Test, names, several), min_size=1, max_size=5)


def main_suites(word, expected):
    args = st.lists(word.map(lambda text: text.replace("\0", "")), max_size=3)
    return suites(calls({"args": args, "stdin": texts}, expected), most_calls=1)


TEXT_ARGUMENTS = {"s": strings, "c": chars, "words": strings | st.lists(strings, max_size=2)}
NUMBER_ARGUMENTS = {
    "test": st.integers(-(2**63), 2**63 - 1),
    "x": st.floats() | st.just(1.234),
    "b": st.booleans(),
    "expected": st.none() | items | st.lists(items, max_size=2),
}
SUITES = {
    "text": suites(calls(TEXT_ARGUMENTS, {"return": strings, "s": strings})),
    "number": suites(calls(NUMBER_ARGUMENTS, {"return": st.floats(), "stdout": texts})),
    "letter": suites(calls({}, {"return": chars})),
    "print": suites(calls({"s": strings}, {"stdout": texts})),
    "main": main_suites(texts, {"return": st.integers(-1, 255), "stdout": texts}),
}
quick = settings(
    max_examples=8,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@functools.cache
def units():
    return translate(Sources((File("a.c", SOURCE),)))


def suite(entry, tests):
    return make_suite(describe(units(), entry, outputs=()), tests)


def read_back(tests, name):
    with tempfile.TemporaryDirectory() as folder:
        tests.save(Path(folder, name))
        return make_suite(tests.interface, Path(folder, name))


@pytest.mark.parametrize("entry", SUITES)
@quick
@given(data=st.data())
def test_tables_and_json_hold_any_suite(entry, data):
    tests = suite(entry, data.draw(SUITES[entry]))
    for name in ("a.csv", "a.tsv", "a.json", "a.xlsx"):
        assert read_back(tests, name) == tests
    assert suite(entry, tests.to_pandas()) == tests


@quick
@given(main_suites(texts, {"stdout": texts}))
def test_folders_read_back(tests):
    assert read_back(suite("main", tests), "tests") == suite("main", tests)


@quick
@given(main_suites(texts.filter(str.isprintable), {}))
def test_command_lines_read_back(tests):
    assert read_back(suite("main", tests), "a.txt") == suite("main", tests)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.xlsx"])
def test_tricky_text_and_empty_suites_read_back(name):
    records = [{"args": [each.strip("\0")], "stdin": each, "expected": each} for each in TRICKY]
    results = [{"s": each, "c": 0, "words": each, "expected": each} for each in TRICKY]
    for tests in (suite("main", records), suite("text", results), suite("letter", [])):
        assert read_back(tests, name) == tests


def test_a_plain_suite_is_written_plainly(tmp_path):
    records = [{"args": "1 'a b'", "expected": -5}, {"stdin": "x", "expected": ""}]
    suite("main", records).save(tmp_path / "a.csv")
    written = (tmp_path / "a.csv").read_text()
    assert written == "test,args,stdin,expected\nt1,1 'a b',,-5\nt2,,x,\"\n\"\n"


def test_no_cell_becomes_a_formula(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1"]
    tests = suite(
        "main", [{"test": f, "args": [f], "stdin": f, "expected": f} for f in formulas[:4]]
    )
    tests += [formulas[4], "007"]
    tests.save(tmp_path / "a.csv")
    tests.save(tmp_path / "a.xlsx")
    rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


@pytest.mark.parametrize(
    ("entry", "tests", "name", "message"),
    [
        ("letter", [()], "tests", "holds tests of main"),
        ("letter", [()], "a.txt", "holds tests of main"),
        ("letter", [()], "a.yaml", "cannot be a .yaml file"),
        ("letter", [()], "lost/a.csv", "Cannot write"),
        ("main", [""], "lost/tests", "Cannot write"),
        ("main", ["x" * 40_000], "a.xlsx", "at most 32,767 characters"),
        ("main", [{"expected": "x"}], "a.txt", "cannot hold the result"),
        ("main", [("a\nb",)], "a.txt", "not one line"),
        ("main", [], "a.txt", "at least one test"),
        ("main", [], "tests", "at least one test"),
        ("main", [{"status": 1}], "tests", "cannot hold the exit status"),
        ("main", [{"test": "../a"}], "tests", "cannot be the name of a file"),
        ("main", [{"test": "a"}, {"test": "A"}], "tests", "differ only in case"),
    ],
)
def test_a_refusal_leaves_nothing_behind(tmp_path, entry, tests, name, message):
    with pytest.raises(LabError, match=message):
        suite(entry, tests).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_folder_can_grow_but_never_loses_a_test(tmp_path):
    tests = suite("main", ["a", "b"])
    tests[:1].save(tmp_path)
    tests.save(tmp_path)
    with pytest.raises(SuiteError, match=r"already holds t2\.in"):
        suite("main", ["c"]).save(tmp_path)
    assert make_suite(tests.interface, tmp_path) == tests


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def write_half(path, data):
        path.write_text("test,ar")
        raise OSError(28, os.strerror(28))

    old = suite("main", ["a"])
    old.save(tmp_path / "a.csv")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    for name in ("a.csv", "tests"):
        with pytest.raises(LabError, match="No space left"):
            suite("main", ["b"]).save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert make_suite(old.interface, tmp_path / "a.csv") == old
