"""Assignments, analyses and commands on programs that read input, use files or abort."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import testlab as tl

RATIO = """
#include <stdio.h>
#include <stdlib.h>
int ratio(int a) {
    int b;
    if (scanf("%d", &b) != 1) return -1;
    if (b == 0) abort();
    return a > b;
}
"""
FIRST = """
#include <stdio.h>
int first(const char *name) {
    FILE *file = fopen(name, "r");
    if (!file) return -1;
    int c = fgetc(file);
    fclose(file);
    if (c == 'x') return 1;
    return 0;
}
"""


def marks(tmp_path, source, kind, answers):
    """Set one task on a program, and grade each student's files."""
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "p.c").write_text(source)
    (tmp_path / "lab" / "own.json").write_text(answers.pop("own", "[]"))
    plan = f'title = "T"\nprogram = "p.c"\ntests = "own.json"\n[[task]]\nkind = "{kind}"\n'
    (tmp_path / "lab" / "assignment.toml").write_text(plan)
    tl.build_assignment(tmp_path / "lab", solve=True)
    for name, text in answers.items():
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_text(text)
    with ThreadPoolExecutor(1) as pool:
        return tl.grade(tmp_path / "lab", tmp_path / "class", tmp_path / "out", executor=pool)


def test_a_float_is_marked_at_its_own_precision(tmp_path):
    source = "float total(float price, int count) { return price * count; }"
    rows = "price,count,expected\n1.1,3,{}\n"
    answers = {"ann/kill.csv": rows.format(3.3), "bo/kill.csv": rows.format(3.4)}
    table = marks(tmp_path, source, "kill", answers)
    assert (table.total["ann"] > 0, table.status["ann"], table.total["bo"]) == (True, "ok", 0)


def test_a_global_can_be_the_expected_result(tmp_path):
    source = "int total;\nvoid add(int x) { if (x > 0) total += x; }"
    rows = [{"x": x, "expected": {"total": max(x, 0)}} for x in (2, -1)]
    assert marks(tmp_path, source, "cover", {"ann/cover.json": json.dumps(rows)}).total.item() == 10


def test_standard_input_and_an_expected_abort_earn_marks(tmp_path):
    rows = [{"a": 1, "expected": -1}, {"a": 1, "stdin": "2", "expected": 0}]
    aborts = {"a": 1, "stdin": "0", "expected": {"abort": True}}
    answers = {
        "ann/cover.json": json.dumps([*rows, aborts]),
        "bo/cover.json": json.dumps([*rows, aborts | {"expected": 0}]),
    }
    table = marks(tmp_path, RATIO, "cover", answers)
    assert table.total.to_dict() == {"ann": 10, "bo": 7.5}


def test_a_suite_gets_the_files_of_its_submission_and_no_others(tmp_path):
    (tmp_path / "secret.txt").write_text("x")
    own = [{"name": "a", "files": {"a": text}} for text in "xy"]
    names = [tmp_path / "secret.txt", "../../secret.txt", "../ann/x.txt"]
    answers = {
        "own": json.dumps(own),
        "ann/cover.csv": "name,expected\nx.txt,1\nin/y.txt,0\nnone,-1\n",
        "ann/x.txt": "x",
        "ann/in/y.txt": "y",
        "bo/cover.csv": "name,expected\n" + "".join(f"{name},1\n" for name in names),
    }
    table = marks(tmp_path, FIRST, "cover", answers)
    assert table.total.to_dict() == {"ann": 10, "bo": 0}


def command(*words, cwd):
    done = subprocess.run([sys.executable, "-m", "testlab", *words], cwd=cwd, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_an_analysis_keeps_input_and_aborts(tmp_path):
    (tmp_path / "p.c").write_text(RATIO)
    found = command("analyse", "p.c", "--operators", "ROR", "-o", "out", "--json", cwd=tmp_path)
    assert "failed" not in [stage["status"] for stage in found["stages"].values()]
    assert any(test.get("stdin") for test in found["tests"])
    assert any(test["expected"] == {"abort": True} for test in found["tests"])
    assert "abort" in (tmp_path / "out" / "report.html").read_text()
    again = command(
        "run", "p.c", "--operators", "ROR", "--tests", "out/tests.csv", "--json", cwd=tmp_path
    )
    assert (again["failing"], len(again["tests"])) == ({}, len(found["tests"]))


@pytest.fixture
def subject(tmp_path):
    source = "int sign(int n) { if (n < 0) return -1; return 1; }\nint other(int m) { return m; }"
    (tmp_path / "sign.c").write_text(source)
    (tmp_path / "subject.toml").write_text('entry = "sign"\nassume = "n >= 0"\n')
    return tmp_path


def test_a_subjects_assumption_is_the_default(subject):
    program = tl.load(subject)
    assert len(tl.generate(program, "branch").infeasible) == 1
    assert not tl.generate(program, "branch", assume="").infeasible
    assert tl.check(program, "F {result == 1}").verdict == "holds"
    assert tl.check(program, "F {result == 1}", assume="n != 0").verdict == "violated"
    assert all(test.arguments["n"] >= 0 for test in tl.analyse(program, operators="ROR").suite)
    assert tl.check(tl.load(subject, entry="other"), "F {result >= 0}").verdict == "violated"
    found = command("generate", ".", "--criterion", "branch", "--json", cwd=subject)
    assert "infeasible" in [goal["status"] for goal in found["goals"]]


def test_a_subjects_assumption_is_saved_with_a_matrix(subject):
    tl.run(tl.mutate(tl.load(subject), "ROR"), [1]).save(subject / "m.json")
    program = tl.load_matrix(subject / "m.json").mutants.program
    assert len(tl.generate(program, "branch").infeasible) == 1


def test_an_assumption_must_be_text(subject):
    (subject / "subject.toml").write_text("assume = 1\n")
    with pytest.raises(tl.LabError, match="assume must be text"):
        tl.load(subject)
