"""Plausible wrong answers to the lesson on weak mutation. `test_lessons.py` tries the solutions."""

import pytest

import testlab as tl
from testlab.course.exercises import for_lesson

ALL = ["expression", "statement", "block", "block-n", "output"]


@pytest.fixture(scope="module")
def exercises():
    return for_lesson("weak")


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("predict", {"power(3, 0)": [], "power(3, 2)": ALL, "power(1, 2)": []}, "`statement`"),
        ("predict", {"power(3, 0)": "none", "power(3, 2)": [], "power(1, 2)": []}, "give a list"),
        ("masks", {"expression": 50, "statement": 44, "block": 44, "output": 64}, "For `statem"),
        ("late", ([1, 1], 2), "must kill strongly"),
        ("passes", lambda *_: 1, "the answer is `2`"),
        ("passes", 2, "is a function"),
        ("equivalent", {"mutant": "ROR-4-1", "test": (1, 2)}, "not equivalent"),
        ("equivalent", {"mutant": "ROR-4-3", "test": (1, 2)}, "does not kill at `block`"),
        ("flatter", [(100, 0)], "lives"),
        ("flatter", [(100, 0), (100, 1)], "Make them worse"),
    ],
)
def test_a_wrong_answer_is_told_why(exercises, name, answer, message):
    feedback = exercises[name].check(answer)
    assert not feedback
    assert message in feedback.message


def test_your_own_mutants_must_be_the_right_way_round(exercises):
    scope = {"tl": tl}
    exec(exercises["own"].solution, scope)
    answer = scope["answer"]
    swapped = answer | {"weak only": answer["strong only"], "strong only": answer["weak only"]}
    assert "must be killed at `statement`" in exercises["own"].check(swapped).message
    assert "expected" in exercises["own"].check(answer | {"tests": [7, 2024]}).message
