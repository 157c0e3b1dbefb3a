"""What a black box does about answers that work out no expected value, and about its own leaks."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import testlab as tl
from testlab.course.assignments import gradescope
from testlab.course.assignments.key import key_for, read_key
from testlab.course.assignments.marking import Answer, mark, subject_of
from testlab.course.assignments.outline import giveaways, outline_of, public_headers
from testlab.course.assignments.plan import read_plan
from testlab.course.assignments.tasks.versions import _rarely_exposed
from testlab.generation.modules.blind import BlindCalls

LAB = Path(__file__).parents[1] / "stored/assignment-2-black-box"
KEY = read_key(LAB / "key.json")
HEAD = '#include <assert.h>\n#include "meter.h"\n'
FIFTY = "meter_insert(50); assert(meter_minutes() == 15);"
IDLE = "for (int n = 0; n < {}; n++) meter_minutes();"
in_sandbox = pytest.mark.needs("bubblewrap", "gcc")


@pytest.fixture
def autograder_ends(monkeypatch):
    """On a pretend clock, each marking takes longer than the last. This lists when they end."""
    readings, ends = [], []

    def monotonic():
        readings.append(len(readings) ** 2)
        return readings[-1]

    def sleep(seconds):
        ends.append(readings[-1] + seconds - readings[-2])

    monkeypatch.setattr(gradescope, "time", SimpleNamespace(monotonic=monotonic, sleep=sleep))
    return ends


def key_with(model=None, **settings):
    part = KEY.parts[0].model_copy(update={"task": KEY.parts[0].task.model_copy(update=settings)})
    if model:
        part = part.asking(part.questions[0].model_copy(update={"answer": model}))
    return KEY.model_copy(update={"parts": [part]})


def answer(*bodies):
    return HEAD + "".join(f"void test_{n}(void) {{ {body} }}\n" for n, body in enumerate(bodies))


def marked(text, **settings):
    key = key_with(**settings)
    return mark(subject_of(key), key.parts[0], Answer("faults.c", text.encode()))


@in_sandbox
@pytest.mark.parametrize(
    ("bodies", "settings", "points", "status"),
    [
        ([IDLE.format(98) + FIFTY], {}, 25, "ok"),
        ([IDLE.format(99) + FIFTY], {}, 0, "held"),
        ([IDLE.format(5000) + FIFTY], {"calls": 0}, 25, "ok"),
        ([FIFTY + IDLE.format(5000)], {}, 25, "ok"),  # it fails early
        ([IDLE.format(5000) + FIFTY, FIFTY], {}, 25, "ok"),  # a short one finds the same
        ([IDLE.format(19) + FIFTY], {"in_c": False, "budget": 20}, 0, "held"),
        ([IDLE.format(99) + FIFTY], {"model": answer(IDLE.format(200) + FIFTY)}, 25, "ok"),
    ],
)
def test_what_only_a_long_test_exposes_waits_for_a_person(bodies, settings, points, status):
    found = marked(answer(*bodies), **settings)
    assert (found.points, found.status) == (points, status)
    assert status == "ok" or found.mark.notes[0].endswith("for 25 points.")


@in_sandbox
def test_expecting_zero_everywhere_waits_for_a_person():
    zeros = [f"meter_insert({cents}); assert(meter_minutes() == 0);" for cents in (1, 2, 3, 5, 10)]
    guess, informed = marked(answer(*zeros)), marked(answer(*zeros, FIFTY))
    assert (guess.points, guess.status) == (0, "held")
    assert (informed.points, informed.status) == (40, "ok")


@in_sandbox
def test_calls_count_in_a_child_too():
    head = "#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
    child = f"if (!fork()) {{ {IDLE.format(200)} meter_insert(50); _exit(meter_minutes()); }}"
    found = marked(head + answer(f"{child} int s; wait(&s); assert(WEXITSTATUS(s) == 15);"))
    assert (found.points, found.status) == (0, "held")


@in_sandbox
def test_by_default_a_student_cannot_tell_whether_a_bet_won(tmp_path, autograder_ends):
    plan = read_plan(LAB)  # which names no `feedback`
    key, seen, scores = key_for(plan, LAB, may_change=False), [], []
    bet = "meter_insert(50); assert(meter_minutes() % 2 == {});"
    for body in (
        bet.format(1),
        bet.format(0),
        IDLE.format(200) + bet.format(1),
    ):  # the last is held
        (tmp_path / "faults.c").write_text(answer(body))
        found = gradescope.results(key, tmp_path)
        (test,) = found.pop("tests")
        assert test["visibility"] == "after_published"
        seen.append(found)
        scores.append(test["score"])
    assert scores == [25, 0, 0]
    assert seen[0] == seen[1] == seen[2]
    assert seen[0]["output"] == "faults: 1 test will be run on the hidden versions."
    assert "score" not in seen[0]
    assert autograder_ends == [gradescope.STEADY] * 3


@in_sandbox
def test_by_default_a_student_is_told_what_does_not_compile(tmp_path, autograder_ends):
    (tmp_path / "faults.c").write_text(answer("int n = nonesuch;"))
    key = key_for(read_plan(LAB), LAB, may_change=False)
    assert "nonesuch" in gradescope.results(key, tmp_path)["output"]


@in_sandbox
def test_how_a_run_ends_is_early_feedback_like_any_other(tmp_path, autograder_ends):
    def early(minutes, level):
        head = '#include <sys/syscall.h>\nlong raw(long, ...) __asm__("syscall");\n'
        stop = "raw(SYS_kill, raw(SYS_getppid), 9);"
        body = f"meter_insert(50); if (meter_minutes() == {minutes}) {stop}"
        (tmp_path / "faults.c").write_text(head + answer(body))
        return gradescope.results(key_with(feedback=level), tmp_path)["output"]

    assert early(15, "none") == early(16, "none")
    assert "broke a limit" in early(15, "counts")


@pytest.mark.parametrize(("wanted", "kept"), [(2, [1, 5]), (6, [1, 5, 40])])
def test_stand_ins_are_those_that_guesses_seldom_expose(wanted, kept):
    mutants = list(tl.mutate(tl.from_source("int f(int n) { return n + 1; }")))[:4]
    scripts = {m.id: [*map(str, range(n))] for m, n in zip(mutants, (40, 5, 100, 1), strict=True)}
    chosen = _rarely_exposed(mutants, BlindCalls(set(), scripts), wanted)
    assert [len(scripts[mutant.id]) for mutant in chosen] == kept


@pytest.mark.parametrize(
    ("source", "header", "shown"),
    [
        ("int f(int n) { return rate(n); }", "static int rate(int n) { return 7; }", ["rate"]),
        ("int f(int n) { return n < MOST; }", "#define MOST 9", []),
        ("#define N 7\nint f(int a[N]) { return *a; }", "", ["N"]),
        ("enum { N = 3, K = 7 };\nint f(int a[N]) { return K; }", "", ["N", "K"]),
        ("#define max(a) 7\nint f(int max) { return max(max); }", "", []),
    ],
)
def test_what_an_outline_gives_away_is_named(tmp_path, source, header, shown):
    (tmp_path / "f.h").write_text(header and f"{header}\nint f(int n);")
    (tmp_path / "f.c").write_text(f'#include "f.h"\n{source}')
    program = tl.load(tmp_path / "f.c", entry="f")
    outline = outline_of(program, public_headers(program))
    assert giveaways(program, outline) == shown
    assert ("7" in str(outline.sources.to_record())) == bool(shown)
