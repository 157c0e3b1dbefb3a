"""Find the answers that are the same but for spacing, comments, order and the names of tests."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testlab.course.assignments.marking import Answer, subject_of
from testlab.course.assignments.marks.results import StudentResult
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.suites import SuiteTask
from testlab.suites.suite import salvage
from testlab.support.errors import LabError
from testlab.support.system import Scratch

# Shorter answers agree by chance. So do right ids, formulas and variables, which are left out.
FEWEST_CALLS, FEWEST_TOKENS, FEWEST_WORDS = 4, 60, 12
FEWEST_FLAWED = 3  # answers that earn only a part of their points
ALL = "every answer"  # in place of a task
_C_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|\w+|\S""", re.DOTALL)
_RELATION_NOISE = re.compile(r"(?mi)^[ \t]*name[ \t]*=.*|#.*|[\"']")
Essence = tuple[str, ...]


class SameAnswer(NamedTuple):
    task: str
    students: list[str]


def identical(results: Sequence[StudentResult]) -> list[SameAnswer]:
    """Small groups come first, since a large one often comes from a tool or a lecture."""
    groups, essence = defaultdict(list), cache(_essence)
    for result in results:
        if whole := _whole(result):
            groups[ALL, whole].append(result.student)
        for part, marked in zip(result.key.parts, result.marks, strict=True):
            answer, task = result.answers.by_task.get(marked.task), part.task
            is_compared = isinstance(task, SuiteTask) or task.kind == "relations"
            if task.kind == "written":
                words = re.findall(r"\w+", marked.mark.writing.casefold())
                found = tuple(words) if len(words) >= FEWEST_WORDS else ()
            elif is_compared and answer and marked.points:
                found = essence(subject_of(result.key), answer)
            else:
                continue
            if found:
                groups[task.name, found].append(result.student)
    same = [SameAnswer(task, names) for (task, _), names in groups.items() if len(names) > 1]
    return sorted(same, key=lambda group: (len(group.students), group.students))


def _whole(result: StudentResult) -> Essence:
    """Answers that are each too short to tell can still agree together, in their mistakes too."""
    marks = zip(result.key.parts, result.marks, strict=True)
    if sum(0 < marked.points < part.task.points for part, marked in marks) < FEWEST_FLAWED:
        return ()
    answers = sorted(result.answers.by_task.items())
    return tuple(repr((task, answer.data.split())) for task, answer in answers)


def _essence(subject: Subject, answer: Answer) -> Essence:
    suffix, text = Path(answer.name).suffix, answer.data.decode("utf-8-sig", "replace")
    if suffix == ".c":
        tokens = c_tokens(text)
    elif suffix in (".toml", ".txt"):
        tokens = tuple(re.findall(r"\w+|\S", _RELATION_NOISE.sub("", text)))
    else:
        return _calls(subject, answer, suffix)
    return tokens if len(tokens) >= FEWEST_TOKENS else ()


def c_tokens(text: str) -> Essence:
    """The functions that the file defines are numbered.

    >>> c_tokens("void test_a(void) { f(1); } // mine") == c_tokens("void b(void){f( 1 );}")
    True
    """
    tokens = [token for token in _C_TOKEN.findall(text) if not token.startswith(("//", "/*"))]
    # With a macro such as TEST(name) { ... }, the name stands in the brackets.
    heads = re.findall(r"\b(\w+) \( (?:(\w+) )?[^(){};]{0,200}\) \{", " ".join(tokens))
    defined = [inner if name.isupper() else name for name, inner in heads]
    names = [name for name in defined if name not in ("if", "while", "switch", "main")]
    numbers = {name: str(number) for number, name in enumerate(dict.fromkeys(names))}
    return tuple(numbers.get(token.strip('"'), token) for token in tokens)


def _calls(subject: Subject, answer: Answer, suffix: str) -> Essence:
    program = subject.program
    with Scratch() as folder, warnings.catch_warnings(action="ignore"):
        path = folder / f"answer{suffix}"
        path.write_bytes(answer.data)
        try:
            suite, _ = salvage(program.interface, path, program.gatherer(within=folder))
        except LabError:
            return ()
    calls = sorted({repr(call) for test in suite for call in test.calls})
    return tuple(calls) if len(calls) >= FEWEST_CALLS else ()
