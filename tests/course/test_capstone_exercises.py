"""Wrong answers to the capstone's exercises. `test_lessons.py` runs the solutions."""

import pytest

import testlab as tl
from testlab.course.exercises import capstone_lesson, for_lesson

SIGN = "int sign(int n) { if (n < 0) return -1; if (n > 0) return 1; return 0; }"


@pytest.mark.parametrize(
    ("name", "answer", "said"),
    [
        ("assume", "skipped < asked", "out of bounds"),
        ("assume", "marks == 0 && skipped < asked", "That forbids"),
        ("assume", "mark > 0", "mark"),
        ("review", {"minutes": 90, "expected": 4}, "cost something else"),
        ("review", {"minutes": 91, "expected": 4}, "gives it too"),
        ("review", {"minutes": 90, "expected": None}, "expected result"),
        ("review", {"minutes": -5, "expected": 0}, "0 to 1440"),
        ("blind", [[2023, 1, 1]], "Not covered"),
        ("tau", lambda xs, ys: 1, "your function gives 1.000"),
    ],
)
def test_a_wrong_answer_is_told_why(name, answer, said):
    feedback = for_lesson("capstone")[name].check(answer)
    assert (feedback.passed, said in feedback.message) == (False, True), feedback


def test_an_unrepaired_program_and_a_weak_suite_do_not_pass():
    exercises = for_lesson("capstone")
    assert (
        "90 minutes" in exercises["repair"].check(tl.from_source(capstone_lesson.PARKING)).message
    )
    answer = {"program": tl.from_source(SIGN), "tests": [{"n": 5, "expected": 1}]}
    assert "can be killed" in exercises["own"].check(answer).message
    assert "that finds" in exercises["blind"].check(tl.load("next_date").suite()).message
