"""A second run into a folder, an output that is also an input, and the count of cores."""

import csv
import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import testlab as tl
from testlab.support.system import cores

STORED = Path(__file__).parents[1] / "stored" / "assignment-1"
CANVAS = """\
Student,ID,SIS Login ID,Section,Quiz (7),Lab (8)
Points Possible,,,,70,70
"Lee, Ann",101,al1,A,,
"Roe, Bo",102,br2,A,,
"Poe, Cy",103,cp3,A,,
"""
MOODLE = """\
Identifier,Full name,Status,Grade,Maximum grade,Feedback comments
Participant 11,Ann,,,70,
Participant 12,Bo,,,70,
"""
RIGHT, POOR = (STORED / "solution" / "cover.csv").read_text(), "km,riders,expected\n0,0,0\n"


@pytest.fixture
def grade(tmp_path):
    def grade(files, out="out", sheet=None, folder=STORED, **options):
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        for name, text in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_text(text)
        if sheet:
            options["sheet"] = tmp_path / "sheet.csv"
            options["sheet"].write_text(sheet)
        with ThreadPoolExecutor(1) as executor:
            return tl.grade(folder, tmp_path / "in", tmp_path / out, executor=executor, **options)

    return grade


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def column(path, heading):
    return [row[heading] for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))]


@pytest.mark.parametrize("gives_sheet_again", [True, False])
@pytest.mark.parametrize(
    ("sheet", "heading", "first", "late"),
    [
        (None, None, "=ann/cover.csv", "bo/cover.csv"),
        (CANVAS, "Quiz", "leeann_101_1_cover.csv", "roebo_LATE_102_2_cover.csv"),
        (CANVAS, "Lab", "al1/cover.csv", "br2/cover.csv"),
        (MOODLE, None, *(f"{s}_assignsubmission_file/cover.csv" for s in ("Ann_11", "Bo_12"))),
    ],
    ids=["no sheet", "canvas", "logins", "moodle"],
)
def test_a_late_student_gives_the_files_of_the_whole_class(
    grade, tmp_path, sheet, heading, first, late, gives_sheet_again
):
    options = {"sheet": sheet, "column": heading}
    whole = grade({first: RIGHT, late: POOR}, "whole", **options)
    grade({first: RIGHT}, **options)
    merged = grade({late: POOR}, **(options if gives_sheet_again else {}))
    assert merged.total.max() == 10
    assert merged.equals(whole)
    assert files_in(tmp_path / "out") == files_in(tmp_path / "whole")


def test_a_folder_with_only_the_released_files_is_merged(grade, tmp_path):
    grade({"leeann_101_1_cover.csv": RIGHT}, sheet=CANVAS, column="Lab")
    (tmp_path / "out" / ".details.json").unlink()
    grade({"br2/cover.csv": RIGHT}, sheet=CANVAS, column="Lab")
    assert column(tmp_path / "out" / "canvas.csv", "Lab (8)") == ["70", "10", "10", ""]
    page = (tmp_path / "out" / "class.html").read_text()
    assert "2 of 3 students have a mark" in page
    assert "leave out 1 student" in page


def test_a_new_submission_replaces_the_old_one_under_another_name(grade, tmp_path):
    grade({"leeann_101_1_cover.csv": POOR}, sheet=CANVAS, column="Lab")
    table = grade({"al1/cover.csv": RIGHT})
    assert table.total.to_dict() == {"al1": 10, "Poe, Cy_103": 0, "Roe, Bo_102": 0}
    assert len(list((tmp_path / "out" / "feedback").iterdir())) == 3


def test_the_instructors_changes_stay(grade, tmp_path):
    grade({"ann/cover.csv": RIGHT})
    path = tmp_path / "out" / "grades.csv"
    header, row = path.read_text().splitlines()
    path.write_text(f"{header},seen\n{row.replace('ann,10,', 'ann,12.5,')},yes\n  \n")
    grade({"bo/cover.csv": RIGHT})
    assert (column(path, "total"), column(path, "seen")) == (["12.5", "10"], ["yes", ""])


def test_other_marks_are_neither_mixed_in_nor_replaced(grade, tmp_path):
    grade({"ann/cover.csv": RIGHT})
    other = shutil.copytree(STORED, tmp_path / "other")
    plan = other / "assignment.toml"
    plan.write_text(plan.read_text().replace("points = 10", "points = 5"))
    before = files_in(tmp_path / "out")
    with pytest.raises(tl.LabError, match="Grade the whole class again"):
        grade({"bo/cover.csv": RIGHT}, folder=other)
    assert files_in(tmp_path / "out") == before
    assert grade({"ann/cover.csv": RIGHT}, folder=other).total.item() == 5
    (tmp_path / "out" / "grades.csv").write_text("name,mark\nann,3\n")
    with pytest.raises(tl.LabError, match="not a table of marks from testlab"):
        grade({"bo/cover.csv": RIGHT})


@pytest.fixture(scope="module")
def analyses():
    sources = "int f(int n) { return n > 2; }", "int f(int n) { int *p = 0; return *p + n; }"
    return [tl.analyse(tl.from_source(source), operators="ROR") for source in sources]


@pytest.mark.parametrize("has_digests", [True, False])
def test_a_second_analysis_leaves_nothing_of_the_first(analyses, tmp_path, has_digests):
    (tmp_path / "mine.txt").write_text("mine")
    analyses[0].save(tmp_path)
    assert {"tests.c", "tests.csv"} < set(files_in(tmp_path))
    if not has_digests:
        report = tmp_path / "report.html"
        report.write_text(report.read_text().rpartition("<!--")[0])
        for path in tmp_path.iterdir():
            os.utime(path, (0, 0))
    analyses[1].save(tmp_path)
    assert set(files_in(tmp_path)) == {"mine.txt", "report.html"}


@pytest.mark.parametrize("name", ["tests.csv", "tests.c", "report.html"])
@pytest.mark.parametrize("is_second", [True, False])
def test_an_analysis_leaves_a_users_file(analyses, tmp_path, name, is_second):
    if is_second:
        analyses[0].save(tmp_path)
    (tmp_path / name).write_text("mine")
    before = files_in(tmp_path)
    with pytest.raises(tl.LabError, match="would be lost"):
        analyses[1].save(tmp_path)
    assert files_in(tmp_path) == before


def command(line, folder):
    (folder / "p.c").write_text("int f(int n) { return n > 2; }")
    (folder / "t.json").write_text('[{"n": 1, "expected": 0}]')
    words = [sys.executable, "-m", "testlab", *line.split()]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "line",
    [
        "run p.c --tests t.json --save ./t.json",
        "run . --tests t.json --save p.c",
        "export-tests p.c --tests t.json -o t.json",
        "oracle p.c --tests t.json --export t.json",
        "oracle p.c --tests t.json -o x.csv --export x.csv",
        "experiment p.c -o p.c",
    ],
)
def test_an_output_is_never_an_input(tmp_path, line):
    done = command(line, tmp_path)
    assert (done.returncode, "both name" in done.stderr) == (2, True)
    assert [data[:4] for _, data in sorted(files_in(tmp_path).items())] == [b"int ", b'[{"n']


def test_a_suite_that_is_extended_in_place_keeps_its_old_file(tmp_path):
    (tmp_path / "t.csv").write_text(old := "n,expected,notes\n1,0,a small one\n")
    command("generate p.c --criterion branch --tests t.csv -o t.csv", tmp_path).check_returncode()
    assert (tmp_path / "t-old-1.csv").read_text() == old
    assert column(tmp_path / "t.csv", "n")[0] == "1"


def test_cores_respect_a_containers_quota(monkeypatch):
    quota, exists = "/sys/fs/cgroup/cpu.max", os.path.exists
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    fake = lambda _: io.StringIO("300000 100000")  # noqa: E731
    monkeypatch.setattr("loky.backend.context.open", fake, raising=False)
    assert cores.__wrapped__() == 3
