"""The plugin that leaves tests out, tried with a PATH that has only what a test puts there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

@pytest.mark.slow
def test_long(): pass

@pytest.mark.parametrize("case", [1, 2])
def test_plain(case): pass

def test_second(): pass

@pytest.mark.needs("gcc", "spin")
def test_marked(): assert False

@pytest.mark.parametrize("backend", ["z3", "spin"])
def test_by_parameter(backend): pass

@pytest.mark.quick
def test_short(): pass
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    environment = os.environ | {"PATH": str(tmp_path), "PYTHONPATH": str(Path(__file__).parent)}

    def run(*options):
        command = [sys.executable, "-m", "pytest", "-p", "choosing", "-v", *options]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_last_lines_say_what_was_left_out(run, workers):
    done = run("-n", workers)
    assert done.returncode == 0
    *_, totals, left_out, advice = done.stdout.splitlines()
    assert "6 passed" in totals
    assert left_out == "Left out 2 of the tests, for want of gcc (1), spin (2)."
    assert advice.endswith("sudo apt install gcc libc6-dev spin")


@pytest.mark.parametrize(("version", "passed"), [("Spin Version 6.5.2", 2), ("spin 0.14", 1)])
def test_a_program_counts_only_if_it_is_the_right_one(run, tmp_path, version, passed):
    (tmp_path / "spin").write_text(f"#!/bin/sh\necho {version}\n")
    (tmp_path / "spin").chmod(0o755)
    printed = run("-k", "by_parameter").stdout
    assert f"{passed} passed" in printed
    assert ("Left out" in printed) == (passed == 1)


def test_a_missing_program_is_an_error_if_nothing_may_be_left_out(run):
    done = run("--leave-nothing-out", "-n", "2")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "lacks gcc, gcov, ubsan, clang, spin" in done.stderr


def test_quick_takes_the_first_tests_that_are_not_slow_and_the_marked_ones(run):
    lines = run("--quick").stdout.splitlines()
    passed = [line.split()[0].partition("::")[2] for line in lines if "PASSED" in line]
    assert passed == ["test_plain[1]", "test_second", "test_short"]
