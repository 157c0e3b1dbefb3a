"""An exercise, and what it says about an answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from textwrap import dedent
from typing import Any

from testlab.support.errors import LabError
from testlab.views.common import boxes
from testlab.views.common.listings import Listed


@dataclass(frozen=True, repr=False)
class Feedback:
    """A verdict, and what was right or is still missing. It is true if the answer passed."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return bool(self.passed)

    def __repr__(self) -> str:
        return f"{self._heading} {self.message}"

    @property
    def _heading(self) -> str:
        return "✓ Solved." if self.passed else "✗ Not yet."

    def _repr_html_(self) -> str:
        return boxes.verdict(self._heading, self.message, "passed" if self.passed else "failed")


class _Unanswered(Feedback):
    _heading = "Not answered yet."

    def _repr_html_(self) -> str:
        return boxes.verdict(self._heading, self.message, "waiting")


class _Undecided(_Unanswered):
    _heading = "? Cannot tell."


def undecided(message: str) -> Feedback:
    """The answer may be right, but the judge could neither prove nor refute it."""
    return _Undecided(False, message)


@dataclass(frozen=True, repr=False)
class Exercise:
    """A question, and a function that judges an answer by running it.

    It shows itself with its `exhibits`, and with hints and a solution that open on request.
    `solution` is Python that sets `answer`, with the reasoning in comments.
    """

    question: str
    judge: Callable[[Any], Feedback]
    _: KW_ONLY
    exhibits: Sequence[Listed] = ()
    hints: Sequence[str] = ()
    solution: str = ""

    def __post_init__(self) -> None:
        hints = [self.hints] if isinstance(self.hints, str) else self.hints
        object.__setattr__(self, "hints", tuple(hints))
        object.__setattr__(self, "solution", dedent(self.solution).strip())
        if not isinstance(self.exhibits, list | tuple) or not all(
            isinstance(exhibit, Listed) for exhibit in self.exhibits
        ):
            raise LabError("exhibits must be a list of programs, mutants and suites.")

    def check(self, answer: object) -> Feedback:
        """Judge an answer. A blank, wrong or malformed one gets feedback and raises nothing."""
        if _is_blank(answer):
            return _Unanswered(False, "Replace each `...` and run the cell again.")
        try:
            feedback = self.judge(answer)
        except LabError as error:
            return Feedback(False, str(error))
        except Exception as error:  # the answer may be a function of the student's own
            return Feedback(False, f"Running your answer raised `{type(error).__name__}`: {error}")
        if not isinstance(feedback, Feedback):
            raise LabError(f"An exercise's judge must return a Feedback, and not {feedback!r}.")
        return feedback

    def __repr__(self) -> str:
        return "\n\n".join([self.question, *map(repr, self.exhibits)])

    def _repr_html_(self) -> str:
        return boxes.question(self.question, self.exhibits, self.hints, self.solution)


def _is_blank(answer: object, depth: int = 3) -> bool:
    """Whether a `...` is left in the answer, as in `{"line": 5, "code": ...}`."""
    parts = list(answer.values()) if isinstance(answer, Mapping) else answer
    if depth and isinstance(parts, list | tuple):
        return any(_is_blank(part, depth - 1) for part in parts)
    return answer is ...


def fields(answer: object, *keys: str) -> list[Any]:
    """The values of an answer that must be a dict with just these keys."""
    if not isinstance(answer, Mapping) or set(answer) != set(keys):
        form = ", ".join(f'"{key}": ...' for key in keys)
        raise LabError(f"The answer is a dict of this form: `{{{form}}}`.")
    return [answer[key] for key in keys]
