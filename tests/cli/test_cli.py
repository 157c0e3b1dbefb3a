"""The commands, as a script would use them."""

import json
import subprocess
import sys

import pytest

KEYS = {"id", "operator", "function", "line", "column", "original", "replacement"}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "half.c").write_text("int half(int n)\n{\n    return n / 2;\n}\n")
    (tmp_path / "good.csv").write_text("n,expected\n4,2\n")
    (tmp_path / "mixed.csv").write_text("n,expected\n4,2\n5,3\n")
    (tmp_path / "bad.csv").write_text("n\n4\nfour\n")
    (tmp_path / "broken.c").write_text("int f(void)\n{\n    return 1\n}\n")

    def command(line):
        words = [sys.executable, "-m", "testlab", *line.split()]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return command


def test_mutants(run, tmp_path):
    listed = json.loads(run("mutants half.c --operators aor,SDL --json --write out").stdout)
    assert listed["format"] == 1
    assert {key: listed["mutants"][1][key] for key in KEYS} == {
        "id": "AOR-3-1",
        "operator": "AOR",
        "function": "half",
        "line": 3,
        "column": 12,
        "original": "n / 2",
        "replacement": "n + 2",
    }
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {
        m["id"] for m in listed["mutants"]
    }
    assert "AOR-3-1  n / 2  →  n + 2" in run("mutants half.c --operators AOR").stdout
    assert "+    return n + 2;" in run("mutants half.c --diff").stdout


def test_run(run):
    done = run("run half.c --tests good.csv --operators AOR --json --min-score 0.9")
    result = json.loads(done.stdout)
    assert (done.returncode, result["format"], result["tests"]) == (1, 1, ["t1"])
    assert result["score"] == 4 / 6
    assert set(result["mutants"][0]) >= KEYS
    assert [(m["status"], m["cells"]) for m in result["mutants"][:2]] == [
        ("killed", "K"),
        ("live", "."),
    ]


def test_a_subject_brings_its_own_suite(run):
    done = run("run triangle --min-score 0.5")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Live mutants" in done.stdout
    assert "score" in done.stdout.splitlines()[-1]


def test_an_original_that_fails(run):
    done = run("run half.c --tests mixed.csv --json")
    assert (done.returncode, json.loads(done.stdout)["score"]) == (1, None)
    assert "t2: returned 2, but 3 was expected" in done.stderr
    done = run("run half.c --tests mixed.csv --skip-failing")
    assert done.returncode == 0
    assert "t2: returned 2" in done.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mutants broken.c", "broken.c:3"),
        ("mutants missing.c", "Cannot read"),
        ("mutants triangel", "Did you mean 'triangle'"),
        ("mutants half.c --entry double", "choices are: half"),
        ("mutants half.c --operators XYZ", "AAR, ABS"),
        ("mutants half.c --write good.csv", "Cannot make the folder"),
        ("run half.c", "--tests"),
        ("run half.c --tests bad.csv", "four"),
        ("run half.c --tests good.csv --min-score 90", "from 0 to 1"),
        ("run half.c --tests good.csv --fast", "No such option"),
    ],
)
def test_bad_input_is_status_2_with_no_traceback(run, line, message):
    done = run(f"{line} --json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_doctor(run, monkeypatch):
    assert all(check["ok"] for check in json.loads(run("doctor --json").stdout)["checks"])
    monkeypatch.setenv("CC", "no-such-compiler")
    done = run("doctor")
    assert done.returncode == 2
    assert "FAILED C compiler" in done.stdout


@pytest.mark.parametrize(
    ("name", "words"), [("broken.c", "broken.c:3"), ("lost.c", "no file of tests")]
)
def test_a_bad_file_of_tests_is_refused_before_any_mutant_is_made(run, name, words):
    done = run(f"run half.c --tests {name} --operators NONE")
    assert done.returncode == 2
    assert words in done.stderr


def test_a_first_file_without_tests_is_only_a_warning(run, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_a.c").write_text("int unused;\n")
    (tmp_path / "tests/test_b.c").write_text(
        "#include <assert.h>\nint half(int);\nvoid test_half(void) { assert(half(4) == 2); }\n"
    )
    done = run("run half.c --tests tests --operators AOR --json")
    assert "test_a.c has no test" in done.stderr
    result = json.loads(done.stdout)
    assert (result["tests"], result["score"]) == (["test_half"], 4 / 6)
