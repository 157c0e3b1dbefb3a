"""Reading suites as people save them."""

import datetime
import functools
from pathlib import Path

import openpyxl
import pytest

from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.suites.interface import describe
from testlab.suites.suite import make_suite, to_records
from testlab.support.errors import SuiteError

SOURCE = """
enum { RED = 4 };
double scale(int n, double x, const char *s) { return x; }
int whole(long v) { return 0; }
int real(double v) { return 0; }
int letter(char v) { return 0; }
int flag(_Bool v) { return 0; }
int text(const char *v) { return 0; }
int list(int *v) { return 0; }
int cases(int n, int N) { return 0; }
int main(void) { return 0; }
"""
CLEAN = "n,x,s,expected\n2,1.5,café,3\n-1,1.414,a b,\n"
CLEAN_RECORDS = [
    {"test": "t1", "n": 2, "x": 1.5, "s": "café", "expected": 3.0},
    {"test": "t2", "n": -1, "x": 1.414, "s": "a b"},
]


@functools.cache
def units():
    return translate(Sources((File("a.c", SOURCE),)))


def interface(entry):
    return describe(units(), entry, outputs=())


@pytest.fixture
def read(tmp_path):
    """Write the files, and read the first of them, or else their folder."""

    def read(entry, files, *, folder=False):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        path = tmp_path if folder else tmp_path / next(iter(files))
        return to_records(make_suite(interface(entry), path))

    return read


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Test,,,\nMy tests; week 3\n\n" + CLEAN + ",,,\n\n",
        'Expected,S,X,N\n3,café,"1,5","2,0"\n,a b,"1,414",−1\n',
        "n,x,s,expected\n2,1.5,café,3\n\n-1,1.414,a b",
    ],
)
def test_tables_as_they_are_really_saved(read, data):
    assert read("scale", {"tests.CSV": data}) == CLEAN_RECORDS


@pytest.mark.parametrize("word", ["é\n✅", "€\n→\ną", "Привет", "日本", "£5"])
def test_a_short_utf8_file_is_not_taken_for_windows_1252(read, word):
    assert [each["v"] for each in read("text", {"a.csv": f"v\n{word}\n"})] == word.split()


@pytest.mark.parametrize(
    ("entry", "cell", "value"),
    [
        ("whole", "9007199254740993.0", 2**53 + 1),
        ("whole", "0x1F", 31),
        ("whole", "1e3", 1000),
        ("whole", "1,234", 1234),
        ("whole", "1.234.567", 1234567),
        ("whole", "1\xa0234", 1234),
        ("whole", "RED", 4),
        ("whole", "'a'", 97),
        ("real", "1.234", 1.234),
        ("real", "1.234,5", 1234.5),
        ("real", "0,125", 0.125),
        ("real", "-Infinity", "-inf"),
        ("flag", "TRUE", True),
        ("letter", "7", "7"),
        ("letter", "65", "A"),
        ("letter", " ", " "),
        ("letter", '"\\n"', 10),
        ("text", " padded ", " padded "),
        ("text", '"quoted"', '"quoted"'),
        ("text", '"=1"', "=1"),
        ("text", "NULL", None),
        ("list", "null", None),
        ("list", "3", 3),
        ("list", "[1, 2.0]", [1, 2]),
    ],
)
def test_cells(read, entry, cell, value):
    quoted = cell.replace('"', '""')
    assert read(entry, {"a.csv": f'v\n"{quoted}"\n'}) == [{"test": "t1", "v": value}]


def test_columns_that_differ_only_in_case(read):
    assert read("cases", {"a.csv": "N,n\n1,2\n"}) == [{"test": "t1", "n": 2, "N": 1}]


def test_a_table_for_main(read):
    table = 'args,stdin,expected,status\n-n \'a b\'," 1\n\n",{"return": 1},2\n"[3, 4]",,"\n",\n'
    records = [
        {"args": ["-n", "a b"], "stdin": " 1\n\n", "expected": '{"return": 1}', "status": 2},
        {"args": ["3", "4"], "stdin": "", "expected": ""},
    ]
    named = [{"test": f"t{i}", **record} for i, record in enumerate(records, 1)]
    assert read("main", {"a.csv": table}) == named
    assert read("main", {"a.csv": table.replace("\n", "\r\n")}) == named


def test_the_largest_bundled_suite():
    path = Path(__file__).parents[2] / "data/collision_alert/tests.csv"
    tests = make_suite(interface("main"), path)
    assert len(tests) == 1600
    assert tests[0].expected == {"stdout": "check radar"}


@pytest.mark.parametrize(
    ("entry", "name", "data", "message"),
    [
        ("scale", "a.csv", "\nn,x,s\n1,2,a\n1,two,a", r"a\.csv, row 4, column 'x': 'two' is not"),
        ("scale", "a.csv", "n,x,s\n,2,a", "row 2, column 'n': the cell is empty"),
        ("scale", "a.csv", "n,x,s,size\n", "'size'. The choices are: test, n, x, s, expected"),
        ("scale", "a.csv", "n,x\n", "no column for s"),
        ("scale", "a.csv", "n,x,s,X\n", "appears twice"),
        ("scale", "a.csv", "1,2,a\n", "is not a header"),
        ("scale", "a.csv", "", "is empty"),
        ("scale", "a.csv", "n,x,s\n1,2,5,a\n", "'a' is in a column with no name"),
        ("scale", "a.csv", 'n,x,s\n1,2,"a\n1,2,b\n', "row 2: a cell's quotes do not pair up"),
        ("scale", "a.csv", "n;x;s\n1;1.234;a\n", "may mean 1.234 or 1234"),
        ("scale", "a.csv", "n;x;s\n1;1.234;a\n1;0,5;a\n", "may mean 1.234 or 1234"),
        ("real", "a.tsv", "test\tv\na\t1,234\n", "may mean 1.234 or 1234"),
        ("whole", "a.csv", "v\n1.000\n", "may mean 1.000 or 1000"),
        ("whole", "a.csv", "v\n1.23457E+11\n", "rounded by a spreadsheet"),
        ("real", "a.csv", "v\n1e999\n", "too large"),
        ("list", "a.csv", "v\n[1 2]\n", "is not JSON"),
        ("list", "a.csv", b"\x89PNG\0\0\x81", "is not text"),
        ("main", "a.csv", "test,args\na,1\n```\n", "cannot name a test"),
        ("list", "a.json", '[{"v": 1},\n]', "not valid JSON.*line 2"),
        ("list", "a.json", '[{"v": 1, "v": 2}]', "'v' twice"),
        ("list", "a.json", '{"v": 1}', "does not hold a list"),
        ("list", "a.json", '[{"v": 1}, 2]', "item 2: 2 is not an object"),
        ("list", "a.json", '[{"v": [1, 2.5]}]', r"item 1, key 'v': at \[1\], 2.5"),
        pytest.param("list", "a.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("list", "a.xlsx", "v\n1\n", "not a workbook"),
        ("list", "a.ods", "", "cannot be a .ods file"),
        ("list", "a.txt", "1\n", "holds tests of main, but the entry is list"),
        ("main", "a.txt", "\n", "is empty"),
        ("main", "a.txt", "1\n2 | sort\n", r"line 2: .* '\|', which only a shell"),
        ("main", "a.txt", "1 > out\n", "only a shell"),
        ("main", "a.txt", "'1\n", "unfinished quote"),
        ("main", "a.txt", "1\xa02\n", "no-break space"),
        ("main", "a.txt", "1 <\n", "exactly one input file"),
        ("main", "a.txt", "< lost\n", "no input file 'lost'"),
    ],
)
def test_bad_files_are_explained(read, entry, name, data, message):
    with pytest.raises(SuiteError, match=message):
        read(entry, {name: data})


def test_a_missing_file(tmp_path):
    with pytest.raises(SuiteError, match="There is no suite file"):
        make_suite(interface("main"), tmp_path / "lost.csv")


def test_command_lines(read):
    lines = r"""
 1  2 <here
# a comment
'a'\''b' "<" "\$x\y" '' $HOME * a#b < near  # test: odd
< sub/far
"""
    inputs = {"plans/here": b"\xe9\r\n", "plans/inputs/near": "2", "inputs/x": ""}
    assert read("main", {"plans/universe": lines, **inputs, "inputs/sub/far": "3"}) == [
        {"test": "t1", "args": ["1", "2"], "stdin": "\udce9\r\n"},
        {"test": "odd", "args": ["a'b", "<", "$x\\y", "", "$HOME", "*", "a#b"], "stdin": "2"},
        {"test": "t3", "args": [], "stdin": "3"},
    ]


def test_a_folder(read):
    files = {
        "t10.in": b"\xef\xbb\xbf\xe9\r\n",
        "t2.in": "",
        "t2.out": "",
        "t3.args": "\ufeff-n 'a b'\n",
    }
    assert read("main", files | {"a.out": "", "._t2.in": "", "notes.md": ""}, folder=True) == [
        {"test": "t2", "args": [], "stdin": "", "expected": ""},
        {"test": "t3", "args": ["-n", "a b"], "stdin": ""},
        {"test": "t10", "args": [], "stdin": "\ufeff\udce9\r\n"},
    ]


@pytest.mark.parametrize(("name", "message"), [("x.out", "has no x.in"), ("x.c", "no NAME.in")])
def test_bad_folders(read, name, message):
    with pytest.raises(SuiteError, match=message):
        read("main", {name: ""}, folder=True)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_notes_and_a_title(tmp_path):
    rows = [["Week 3"], [], [None, "N", "x", "s", "expected"], [None, 2.0, 1.5, "café", "3"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Hi"]], data=[*rows, [None, -1, 1.414, "a b"]])
    assert make_suite(interface("scale"), path) == make_suite(interface("scale"), CLEAN_RECORDS)


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"a": [["v"], [datetime.date(2024, 1, 2)]]}, "sheet 'a', row 2, column 'v': .* a date"),
        ({"a": [["v"], ["#N/A"]]}, "#N/A is an error"),
        ({"a": [["v"], ["=1+1"]]}, "no stored result"),
        ({"a": [["v"], ["x"]], "b": [["v"], ["y"]]}, "sheets a, b"),
    ],
)
def test_bad_workbooks(tmp_path, sheets, message):
    with pytest.raises(SuiteError, match=message):
        make_suite(interface("text"), workbook(tmp_path / "a.xlsx", **sheets))
