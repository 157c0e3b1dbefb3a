"""Tables as people keep them: with notes, rows of spaces, and in Windows's code pages."""

import warnings

import openpyxl
import pandas
import pytest

import testlab as tl
from testlab.suites.suite import to_records
from testlab.support.errors import LabWarning, SuiteError

ROW = [{"test": "t1", "count": 2, "word": "a", "expected": 3}]


@pytest.fixture(scope="module")
def program():
    return tl.from_source("int f(int count, const char *word) { int total = 1; return total; }")


@pytest.fixture
def read(program, tmp_path):
    def read(text, encoding="utf-8", of=program):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return to_records(of.suite(tmp_path / "a.csv"))

    return read


@pytest.mark.parametrize("row", ["   ", " , , ", ", ,", "\t", " , , , , ", "\xa0"])
def test_a_row_of_spaces_is_passed_over(read, row):
    assert read(f"count,word,expected\n{row}\n2,a,3\n{row}\n") == ROW
    assert read(f"word,count,expected\n{row}\na,2,3\n{row}\n") == ROW


def test_spaces_stay_a_test_where_they_are_the_whole_input(read):
    text = tl.from_source("int f(const char *s) { return *s; }")
    assert [record["s"] for record in read("s\n \na\n", of=text)] == [" ", "a"]
    assert [record["s"] for record in read("s,expected\n ,\n  \n , \n", of=text)] == [" "]


@pytest.mark.parametrize(
    "heading", ["note", "Notes", "Test description", "why?", "Checked by", "Примечание", "#"]
)
def test_a_column_of_notes_is_passed_over(read, heading):
    text = f'Week 3\ncount,{heading},word,expected\n,Small cases,,\n2,"1,5 or so",a,3\n'
    assert read(text) == ROW


def test_notes_need_no_expected_beside_them(read):
    assert read("count;word;comment\n2;a;x\n") == [{"test": "t1", "count": 2, "word": "a"}]


@pytest.mark.parametrize(
    "header",
    [
        "count,word,expcted",
        "count,word,expected output",
        "count,word,result",
        "count,word,Ergebnis",
        "count,wrod,expected",
        "count,word,expected,tset",
        "count,word,expected,total",
        "count,word,expected,f.totl",
        "count,word,expected,expected2",
        "count,word,expected,exit code",
    ],
)
def test_a_near_miss_is_refused(read, header):
    with pytest.raises(SuiteError, match=r"Unknown (column|variable)|no column for word"):
        read(f"{header}\n")


def test_notes_in_a_workbook_and_a_frame(program, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["count", "word", "expected", "notes"])
    book.active.append([2, "a", 3, "=TODAY()"])
    book.save(tmp_path / "a.xlsx")
    assert to_records(program.suite(tmp_path / "a.xlsx")) == ROW
    assert to_records(program.suite(pandas.DataFrame([ROW[0] | {"notes": "x"}]))) == ROW


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("niño", "cp1252"), ("größe", "cp1252"), ("привет", "cp1251"), ("Иван Петров", "cp1251")],
)
@pytest.mark.parametrize("others", [0, 300])
def test_the_code_pages_are_told_apart(read, word, encoding, others):
    text = f"count,word,expected\n2,{word},3\n" + "1,hello world,3\n" * others
    with warnings.catch_warnings(action="ignore", category=LabWarning):
        assert read(text, encoding)[0]["word"] == word


def test_a_doubt_between_them_is_named(read):
    with pytest.warns(LabWarning, match=r"Windows-1251. Near line 2 .*é.*may mean .*й"):
        assert read("count,word\n2,é\n", "cp1252")[0]["word"] == "é"
