"""Black boxes whose tests are rows, their outlines, and students' programs as faulty versions."""

import shutil
import zipfile
from pathlib import Path

import pytest

import testlab as tl
from testlab.course.assignments.key import read_key
from testlab.course.assignments.marking import Answer, as_text, mark, subject_of
from testlab.course.assignments.outline import outline_of, public_headers
from testlab.course.assignments.plan import parse_plan
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.expecting import part_of, row_failings
from testlab.support.errors import LabError, LabWarning

METER = Path(__file__).parents[1] / "stored/assignment-2-black-box"
PLAN = 'title = "T"\ntext = "A rule."\nprogram = "p.c"\n{}\n'
PLAN += '[[task]]\nkind = "faults"\npoints = 100\n{}'
PRICE = """\
#define ADULT 18
static int secret_rate = 731;
int price(int age) { if (age < 0) return -1;
    return age >= ADULT ? secret_rate : age < 3 ? 0 : 400; }
"""
PRICE_FAULTS = """
[[late-adult]]\nold = ">= ADULT"\nnew = "> ADULT"
[[late-child]]\nold = "< 3"\nnew = "<= 3"
[[crashes]]\nold = "return -1"\nnew = "return -1 / (age % 2)"
"""
LARGER = """#include <stdio.h>
int main(void) {{ int a = 0, b = 0; printf("{}"); scanf("%d %d", &a, &b); printf("{}%d\\n", {}); }}
"""


def built(home, source, top, task, files):
    for name, text in {"p.c": source, "assignment.toml": PLAN.format(top, task), **files}.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    tl.build_assignment(home, solve=True)
    return read_key(home / "key.json")


def marked(key, rows):
    return mark(subject_of(key), key.parts[0], Answer("faults.csv", rows.encode()))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home, files = tmp_path_factory.mktemp("price"), {"faults.toml": PRICE_FAULTS}
    with pytest.warns(LabWarning, match="no check expose these.*: crashes"):
        built(home, PRICE, "black_box = true", 'versions = "faults.toml"', files)
    return home


@pytest.mark.parametrize(
    ("rows", "points"),
    [
        ("18,731\n3,400", 100),
        ("18,731\n3,400\n40,0", 90),
        ("18,731\n3,", 50),
        ("18,731\n18,400\n3,400\n3,0", 0),  # each claim with its rival
        ("18,\n3,\n-2,", 0),
        ("3,400\n4,400\n5,400\n6,400\n7,400", 50),
        ("3,400\n4,400\n5,400\n6,400\n2,400", 0),  # one guess for all
        ("3,400\n4,400\n5,400\n1,0\n2,400", 40),
    ],
)
def test_a_row_earns_by_what_it_expects(home, rows, points):
    assert marked(read_key(home / "key.json"), f"age,expected\n{rows}\n").points == points


def test_a_dropped_version_keeps_its_name_from_students(home, tmp_path):
    lab = shutil.copytree(home, tmp_path / "lab")
    (lab / "adjustments.toml").write_text('[drop]\nfaults = "late-child"')
    (tmp_path / "class/ann").mkdir(parents=True)
    (tmp_path / "class/ann/faults.csv").write_text("age,expected\n18,731\n")
    table = tl.grade(lab, tmp_path / "class", tmp_path / "marks")
    page = (tmp_path / "marks" / table.feedback["ann"]).read_text()
    assert table.total["ann"] == 100
    assert "Dropped for the whole class: version 2." in page
    assert "late-child" not in page


def test_the_hand_out_holds_nothing_of_the_program(home):
    with zipfile.ZipFile(home / "build/handout.zip") as archive:
        text = b" ".join(map(archive.read, archive.namelist())).decode()
    assert "int price(int age);" in text
    for secret in ("731", "secret_rate", "ADULT", "late-adult", "age < 3"):
        assert secret not in text.replace(read_key(home / "key.json").handout, "")


def test_the_self_check_cannot_tell_right_from_wrong(home, tmp_path):
    work = tl.handout(shutil.copytree(home / "build/handout", tmp_path / "mine"))
    answers = ([{"age": 18, "expected": value}] for value in (731, 0))
    right, wrong = (repr(work.check("faults", answer)) for answer in answers)
    assert right == wrong == "1 test will be run on the hidden versions."


def test_feedback_withholds_the_versions(home):
    text = as_text(marked(read_key(home / "key.json"), "age,expected\n50,731\n"))
    assert "Missed version 1, in price" in text
    assert not any(secret in text for secret in ("18", "late-adult"))


def test_a_black_box_refuses_tasks_that_show_the_program():
    with pytest.raises(LabError, match="kind kill would show the program"):
        parse_plan(PLAN.format("black_box = true", '[[task]]\nkind = "kill"'), "assignment.toml")


def test_the_stored_black_box_opens_with_its_questions(tmp_path):
    work = tl.handout(shutil.copytree(METER, tmp_path / "lab"))
    assert "3 tests will be run" in repr(work.check("faults", METER / "solution/faults.c"))
    tl.build_assignment(tmp_path / "lab")
    (new,), (old,) = (read_key(home / "key.json").parts for home in (tmp_path / "lab", METER))
    assert (new.questions, new.fingerprint) == (old.questions, old.fingerprint)
    assert new.task.model_dump() == old.task.model_dump() | {"feedback": "none"}


@pytest.mark.parametrize(
    ("source", "options", "shown", "hidden"),
    [
        (
            "#define N 4\n#define K 99\ntypedef struct { int v[N]; } Row; enum hid { H };\n"
            "enum kind { ODD, EVEN }; // halve it\nstatic enum kind f(Row row) { return K & H; }",
            {},
            ["#define N 4", "} Row;", "enum kind { ODD, EVEN };", "\nenum kind f(Row row);"],
            ["99", "hid", "halve"],
        ),
        (
            "static int total = 77; int spare;\nvoid add(int n) { total += n; spare = 1; }",
            {"outputs": "total"},
            ["extern int total;"],
            ["77", "spare"],
        ),
        (
            "struct p { int x; }; struct p make(int x) { return (struct p){x * 55}; }",
            {"define": "RATE=55"},
            ["struct p make(int x);"],
            ["55"],
        ),
    ],
)
def test_an_outline_has_what_tests_need_and_no_more(source, options, shown, hidden):
    program = tl.from_source(source, **options)
    outline = outline_of(program, [])
    assert all(text in outline.sources.headers[0].text for text in shown)
    assert not any(text in str(outline.sources.to_record()) for text in hidden)
    assert outline.interface.direct.keys() == program.interface.direct.keys()


def test_a_private_header_stays_private(tmp_path):
    files = {
        "a.h": "int a(int n);\nint c(void);",
        "inner.h": "#define SECRET 5\nint b(int n);",
        "a.c": '#include "a.h"\n#include "inner.h"\nint a(int n) { return b(n); } int c(void) {}',
        "b.c": '#include "inner.h"\nint b(int n) { return n + SECRET; }',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    program = tl.load([tmp_path / "a.c", tmp_path / "b.c"])
    assert public_headers(program) == ["a.h"]
    assert "SECRET" not in str(outline_of(program, ["a.h"]).sources.to_record())


@pytest.mark.parametrize(
    ("part", "kept"),
    [
        ("numbers", "2\n-3.5\n7"),
        ("Last Number", "7"),
        ("last word", "cm2"),
        ("last line", "Area: 7 cm2."),
        (r"(?i)area: (\d+)", "7"),
    ],
)
def test_the_part_of_an_output(part, kept):
    assert part_of("Give 2 sides: -3.5\nArea: 7 cm2.\n\n", part) == kept


STUDENTS = {
    "versions/right.c": LARGER.format("Enter 2 numbers: ", "max=", "a > b ? a : b"),
    "versions/first.c": LARGER.format("? ", "", "a"),
    "versions/tie.c": LARGER.format("Numbers: ", "It is ", "a > b ? a : b > a ? b : 0"),
}
ORIGINAL = LARGER.format("Two numbers: ", "Larger: ", "a > b ? a : b")


def test_versions_that_every_test_exposes_get_a_warning(tmp_path):
    with pytest.warns(LabWarning, match="Every test exposes these.*right.*`output`"):
        built(tmp_path, ORIGINAL, "", 'versions = "versions"', STUDENTS)


HALF = """#include <stdio.h>
int main(void) {{ int n = 0; scanf("%d", &n);
    if (n {} 0) puts("{}"); else printf("half: %d\\n", n / {}); }}
"""


@pytest.mark.parametrize("part", ["numbers", r"half: (\d+)"])
def test_an_output_with_none_of_the_part_is_right(tmp_path, part):
    versions = {
        "versions/zero.c": HALF.format("<=", "Invalid", 2),
        "versions/third.c": HALF.format("<", "No good", 3),
    }
    task = f"versions = 'versions'\noutput = '{part}'"
    key = built(tmp_path, HALF.format("<", "Invalid", 2), "black_box = true", task, versions)
    rows = ("-1,Invalid", "-1,Invalid\n0,0\n6,half: 3", "0,0\n6,3\n-1,5")
    found = [marked(key, f"stdin,expected\n{text}\n") for text in rows]
    assert [(one.points, len(one.mark.wrong)) for one in found] == [(0, 0), (100, 0), (90, 1)]


def test_a_row_may_expect_an_abort_where_only_a_part_matters():
    source = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { getchar(); abort(); }"
    program = tl.from_source(source)
    tests = program.suite([{"stdin": "1", "status": "abort"}])
    assert row_failings(Subject(program, "", 1000), tests, [], "numbers").wrong == {}


def test_a_prompt_is_no_fault_if_only_the_result_matters(tmp_path):
    task = 'versions = "versions"\noutput = "last number"'
    with pytest.warns(LabWarning, match="leaves them out: right"):
        key = built(tmp_path, ORIGINAL, "", task, STUDENTS)
    assert marked(key, "stdin,expected\n1 2,2\n4 4,Two numbers: Larger: 4\n").points == 100
    found = marked(key, "stdin,expected\n2 1,2\n1 2,1\n")
    assert found.points == 0
    assert "on which it printed" in as_text(found)


@pytest.mark.parametrize(
    ("rows", "wrong", "is_guess"),
    [
        ({-1: "No: 0 is least", -2: "n? No: 0 is least", 6: "3"}, 0, False),
        ({-1: "0", -2: "least", 6: "No: 0 is least"}, 3, False),
        (dict.fromkeys([-1, -2, -3, -4, 6], "n? No: 0 is least"), 1, True),
    ],
)
def test_outputs_that_a_regex_does_not_match(rows, wrong, is_guess):
    source = HALF.format("<", "No: 0 is least", 2).replace("scanf", 'printf("n? "); scanf')
    program = tl.from_source(source)
    tests = program.suite([{"stdin": str(n), "expected": text} for n, text in rows.items()])
    found = row_failings(Subject(program, "", 1000), tests, [], r"half: (\d+)")
    assert (len(found.wrong), found.is_guess) == (wrong, is_guess)


def test_a_wrong_row_that_quotes_a_version_takes_it_back(tmp_path):
    (tmp_path / "zero.c").write_text(HALF.format("<=", "Invalid", 2))
    program = tl.from_source(HALF.format("<", "Invalid", 2))
    versions, subject = tl.faults(program, tmp_path), Subject(program, "", 1000)
    rows = program.suite([{"stdin": "0", "expected": text} for text in ("0", "Invalid")])
    defenders = [
        row_failings(subject, tests, versions, r"half: (\d+)").defenders(versions[0].id)
        for tests in (rows[:1], rows)
    ]
    assert defenders == [[], [rows[1].name]]
