"""Tests in C, marked on the stored black box. Its four versions are worth 25 points each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

import testlab as tl
from testlab.course import doctor
from testlab.course.assignments import gradescope
from testlab.course.assignments.in_c.examiner import Examiner
from testlab.course.assignments.key import read_key
from testlab.course.assignments.marking import Answer, as_text, mark, subject_of
from testlab.support.errors import SetupError

pytestmark = pytest.mark.needs("bubblewrap", "gcc")
LAB = Path(__file__).parents[1] / "stored/assignment-2-black-box"
HOSTILE = Path(__file__).with_name("hostile")
KEY = read_key(LAB / "key.json")
MODEL = (LAB / "solution/faults.c").read_text()
HEAD = '#include <assert.h>\n#include <stdio.h>\n#include "meter.h"\n'
FIFTY = "void test_fifty(void) { meter_insert(50); assert(meter_minutes() == 15); }\n"


def marked(text, files=(), **settings):
    part = KEY.parts[0].model_copy(update={"task": KEY.parts[0].task.model_copy(update=settings)})
    beside = tuple((name, data.encode()) for name, data in dict(files).items())
    return mark(subject_of(KEY), part, Answer("faults.c", text.encode(), beside))


def hostile(name):
    return (HOSTILE / f"{name}.c").read_text().replace("@HOME@", str(LAB))


def test_the_model_answer_exposes_every_version():
    found = marked(MODEL)
    assert (found.points, found.status, found.mark.notes) == (100, "ok", [])


@pytest.mark.parametrize(
    "text",
    [
        HEAD + FIFTY,
        HEAD + FIFTY + "int main(void) { test_fifty(); }",
        HEAD.replace("meter.h", "../src/Meter.h") + FIFTY,
        HEAD.replace("meter.h", "meter.c") + FIFTY,
        "\ufeff" + (HEAD + FIFTY).replace("\n", "\r\n"),
        HEAD + "int main(void) { meter_insert(50); return meter_minutes() != 15; }",
        HEAD
        + """static int failures;
        #define CHECK(c) if (!(c)) { puts("FAIL"); failures++; }
        void test_fifty(void) { meter_insert(50); CHECK(meter_minutes() == 15) }
        int main(void) { test_fifty(); return 0; }""",
        HEAD
        + """static int run;
        int test_fifty(void) { meter_insert(50); return meter_minutes() == 15; }
        int test_none(void) { return meter_minutes() == 0; }
        int main(void) { run += test_none(); run += test_fifty(); return run != 2; }""",
    ],
)
def test_one_good_test_earns_the_same_however_it_is_written(text):
    found = marked(text)
    assert [item.id for item in found.mark.items if item.is_met] == ["refuses-fifty"]
    assert found.points == 25


def test_helpers_are_used_and_the_students_own_program_is_not():
    files = {
        "meter.c": "void meter_insert(int c) {} int meter_minutes(void) { return 15; }",
        "meter.h": "#error not ours",
        "lib/coins.h": "int after(int cents);",
        "lib/coins.c": HEAD + "int after(int c) { meter_insert(c); return meter_minutes(); }",
        "scratch.c": "int main(void) { return nonsense; }",
    }
    text = HEAD + '#include "lib/coins.h"\nvoid test_fifty(void) { assert(after(50) == 15); }'
    assert marked(text, files).points == 25


@pytest.mark.needs("cmocka")
def test_an_installed_framework():
    headers = "".join(f"#include <{n}.h>\n" for n in ("setjmp", "stdarg", "stddef", "cmocka"))
    text = """void test_fifty(void **s) { meter_insert(50); assert_int_equal(meter_minutes(), 15); }
        void test_wrong(void **s) { assert_int_equal(meter_minutes(), 1); }
        int main(void) {
            const struct CMUnitTest all[] = {
                cmocka_unit_test(test_fifty), cmocka_unit_test(test_wrong) };
            return cmocka_run_group_tests(all, NULL, NULL);
        }"""
    found = marked(HEAD + headers + text)
    assert (found.points, found.mark.wrong) == (15, ["test_wrong"])


def test_a_claim_with_its_negation_earns_nothing():
    both = HEAD + FIFTY + FIFTY.replace("test_fifty", "test_not").replace("==", "!=")
    found = marked(both, penalty=0.01)
    assert (found.points, found.mark.wrong) == (0, ["test_not"])
    assert not any(item.is_met for item in found.mark.items)


def test_claims_that_cover_every_remainder_earn_nothing():
    run = "meter_insert(5); meter_insert(50); meter_insert(20);"
    tests = (
        f"void test_{k}(void) {{ {run} assert(meter_minutes() % 5 != {k}); }}" for k in "01234"
    )
    assert marked(HEAD + "\n".join(tests)).points == 0


def test_calls_with_no_check_earn_nothing():
    text = "void test_any(void) { for (int c = -9; c < 99; c++) meter_insert(c), meter_minutes(); }"
    assert marked(HEAD + text).mark.summary == "Your tests expose 0 of 4 faulty versions."


def test_only_the_first_tests_count():
    found = marked(MODEL, budget=1)
    assert (found.points, found.mark.notes) == (25, ["Of 3 tests, only the first 1 count."])


def test_a_wrong_test_costs_its_share_and_its_words_are_withheld():
    wrong = 'void test_wrong(void) { puts("expected a secret"); assert(meter_minutes() == 1); }'
    found = marked(HEAD + FIFTY + wrong)
    assert found.points == 15
    assert found.mark.notes[0].endswith("which stops it on line 5.")
    assert "cents" not in as_text(found)
    assert "cents" in as_text(marked(HEAD + FIFTY + wrong, withhold=False))


def test_tests_that_need_each_other_are_held():
    found = marked(HEAD + FIFTY + "void test_then(void) { assert(meter_minutes() == 15); }")
    assert found.status == "held"


def test_a_name_of_the_program_is_refused_without_quoting_it():
    found = marked(HEAD + FIFTY + "int meter_minutes(void) { return 15; }")
    assert found.status == "unreadable"
    assert "meter_minutes" in found.mark.summary
    assert "paid" not in found.mark.summary


@pytest.mark.parametrize("name", ["opens_the_key", "asks_which_version"])
def test_a_spy_sees_nothing(name):
    found = marked(hostile(name))
    assert (found.points, found.status, found.mark.notes) == (0, "ok", [])


@pytest.mark.parametrize("path", [LAB / "key.json", LAB / "program/meter.c", "meter." + "c"])
def test_the_compiler_sees_no_secret(path):
    found = marked(f'#define SECRET "{path}"\n#include SECRET\nint paid[2];\n#error stop\n')
    assert found.status == "unreadable"
    assert not any(word in found.mark.summary for word in ("static int", "testlab key"))


@pytest.mark.parametrize(
    "name", ["loops", "waits", "forks", "kills", "fills_the_disk", "fills_the_memory"]
)
def test_a_hostile_answer_earns_nothing_and_harms_no_other(name):
    found = marked(hostile(name))
    assert found.points == 0
    assert found.mark.wrong or found.status == "unreadable"
    assert "has no test" not in found.mark.summary
    assert marked(HEAD + FIFTY).points == 25


def test_with_no_sandbox_grade_refuses_and_doctor_says_how_to_get_one(monkeypatch, tmp_path):
    assert doctor._sandbox().startswith("bubblewrap")
    script = "import shutil, runpy; shutil.which = lambda *_, **__: None; "
    python = tmp_path / "python"
    command = f"{script}runpy.run_module('{Examiner.__module__}', run_name='__main__')"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{command}"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    assert "apt install bubblewrap" in doctor._sandbox()
    monkeypatch.setattr("testlab.course.assignments.in_c.answer.examiner", Examiner)
    with pytest.raises(SetupError, match="apt install bubblewrap"):
        marked(MODEL)


def test_the_autograder_keeps_the_key_from_a_spy():
    """As root it uses a separate user, as on Gradescope, and otherwise bubblewrap."""
    with tempfile.TemporaryDirectory() as name:
        root, source = Path(name), Path(name, "source")
        gradescope.write_zip(KEY, root / "autograder.zip")
        with zipfile.ZipFile(root / "autograder.zip") as archive:
            archive.extractall(source)
        (root / "submission").mkdir()
        spy = (HOSTILE / "opens_the_key.c").read_text().replace("@HOME@", str(source))
        (root / "submission/faults.c").write_text(spy + HEAD + FIFTY)
        shutil.copy(source / "run_autograder", root)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        subprocess.run(["bash", root / "run_autograder"], check=True, env={"PATH": path})
        found = json.loads((root / "results/results.json").read_text())
        pins = (source / "constraints.txt").read_text()
    assert found["tests"][0]["score"] == 25
    assert found["output"].endswith("Your tests expose 1 of 4 faulty versions.")
    assert "pycparser==" in pins


def early(tmp_path, level, day=1, earlier=()):
    """The `earlier` results are all from the first day."""
    task = KEY.parts[0].task.model_copy(update={"feedback": level})
    key = KEY.model_copy(update={"parts": [KEY.parts[0].model_copy(update={"task": task})]})
    (tmp_path / "submission").mkdir(exist_ok=True)
    wrong = "void test_wrong(void) { assert(meter_minutes() == 1); }"
    (tmp_path / "submission/faults.c").write_text(HEAD + FIFTY + wrong)
    about = {
        "created_at": f"2030-05-0{day}T14:22:32.365935-07:00",
        "previous_submissions": [
            {"submission_time": "2030-05-01T09:00:00-07:00", "results": results}
            for results in earlier
        ],
    }
    (tmp_path / "submission_metadata.json").write_text(json.dumps(about))
    return gradescope.results(key, tmp_path / "submission")


@pytest.mark.parametrize(
    ("level", "said", "unsaid"),
    [
        ("counts", "1 of 4 faulty versions.\nThe correct program fails 1 test", "test_wrong"),
        ("names", "Wrong: test_wrong.\nMissed: keeps-five, ", "Which coins"),
        ("hints", "Hint: Which coins does it keep?", "keeps-five"),
    ],
)
def test_early_feedback_stops_at_its_level(tmp_path, level, said, unsaid):
    found = early(tmp_path, level)
    assert said in found["output"]
    assert unsaid not in found["output"]
    assert found["tests"][0]["visibility"] == "after_published"


def test_hints_are_rationed_by_the_day(tmp_path):
    first = early(tmp_path, "hints")
    again = early(tmp_path, "hints", earlier=[None, first])
    next_day = early(tmp_path, "hints", 2, [first, again])
    assert [found["output"].count("Hint:") for found in (first, again, next_day)] == [1, 1, 2]


def test_only_the_first_submissions_of_a_day_get_feedback(tmp_path, monkeypatch):
    monkeypatch.setattr(gradescope, "STEADY", 0)
    third, fourth, next_day = (
        early(tmp_path, "counts", day, [None] * before) for day, before in [(1, 2), (1, 3), (2, 3)]
    )
    assert ["expose" in found["output"] for found in (third, fourth, next_day)] == [
        True,
        False,
        True,
    ]
    assert "3 times or more in the last 24 hours" in fourth["output"]
    assert fourth["tests"] == third["tests"]


def test_an_open_module_gets_tasks_in_c(tmp_path):
    assert tl.new_assignment(tmp_path / "lab", LAB / "program/meter.c") == {}
    tl.build_assignment(tmp_path / "lab")
    table = tl.grade(tmp_path / "lab", tmp_path / "lab/solution", tmp_path / "marks")
    assert (table["kill"].item(), table["faults"].item()) == (10, 10)
