"""The bundled modules, and wrong answers to their lesson. `test_lessons.py` has right ones."""

import subprocess

import pytest

import testlab as tl
from testlab.course.exercises import for_lesson
from testlab.support.locations import DATA

SUBJECTS = {
    "check": "stack",
    "grow": "stack",
    "last": "linked_list",
    "twice": "search_tree",
    "report": "gradebook",
}


@pytest.fixture(scope="module")
def lesson():
    return for_lesson("modules")


def solution(exercise):
    names = {"tl": tl}
    exec(exercise.solution, names)
    return names["answer"]


@pytest.mark.parametrize(("name", "subject"), SUBJECTS.items())
def test_a_modules_own_tests_kill_none_of_a_puzzles_mutants(lesson, name, subject):
    feedback = lesson[name].check(tl.load(subject).suite())
    assert feedback.message.startswith("Still live")
    assert all(mutant.id in feedback.message for mutant in lesson[name].exhibits)


def test_an_answer_must_pass_and_must_keep_to_the_header(lesson):
    text = solution(lesson["check"])
    assert "fails" in lesson["check"].check(text.replace("== 0", "== 1")).message
    assert "Include only" in lesson["check"].check(text.replace("stack.h", "stack.c")).message
    assert "no quotes" in lesson["check"].check("pop_tests").message
    assert not lesson["check"].check(None)


def test_a_wrong_prediction_is_told_which_test(lesson):
    answer = solution(lesson["predict"]) | {"SDL-57-1": ["test_pop_gives_top"]}
    assert "`SDL-57-1`, think again about `test_pop_gives_top`" in str(
        lesson["predict"].check(answer)
    )


def test_the_last_exercise_needs_your_own_module_and_checks(lesson):
    stack, answer = tl.load("stack"), solution(lesson["own"])
    assert "your own C" in lesson["own"].check({"module": stack, "tests": stack.suite()}).message
    idle = answer["tests"].replace("assert(left() == 5);", "")
    assert "check nothing: `test_restock`" in lesson["own"].check(answer | {"tests": idle}).message


@pytest.mark.needs("gcc", "ubsan")
@pytest.mark.parametrize("name", sorted(set(SUBJECTS.values())))
def test_a_module_is_clean_under_the_sanitizers(name, tmp_path):
    files = [DATA / "modules" / name / file for file in (f"{name}.c", f"test_{name}.c")]
    flags = ["-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    subprocess.run(["gcc", *flags, *files], cwd=tmp_path, check=True)
    done = subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("All tests passed.\n", "")
