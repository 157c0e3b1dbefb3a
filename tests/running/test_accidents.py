"""A stopped process, a full disk or a neighbour never changes a verdict, or leaves a process."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest

import testlab as tl

WAITING = "#include <unistd.h>\nint f(int n) { if (n > 5) pause(); return n; }"


def start(folder, *arguments):
    (scratch := folder / "scratch").mkdir(exist_ok=True)
    return psutil.Popen(
        [sys.executable, "-m", "testlab", *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(folder / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def stuck_run(process):
    """A worker and its child, once that has waited in a mutant for a while."""
    seen = {}
    while True:
        assert process.poll() is None
        for child in process.children(recursive=True):
            try:
                if child.name() == "worker" == (worker := child.parent()).name():
                    seen[child] = seen.get(child, 0) + 1
                    if seen[child] > 5:
                        return worker, child
            except (psutil.NoSuchProcess, AttributeError):
                pass
        time.sleep(0.05)


def have_ended(processes):
    _, alive = psutil.wait_procs(processes, timeout=5)
    return all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.fixture
def waiting(tmp_path):
    (tmp_path / "wait.c").write_text(WAITING)
    (tmp_path / "tests.csv").write_text("n\n1\n2\n3\n")
    arguments = ("wait.c", "--tests", "tests.csv", "--operators", "ROR", "--save", "saved.json")
    (tmp_path / "saved.json").write_text("earlier")
    with start(tmp_path, "run", *arguments) as process:
        yield process


@pytest.mark.parametrize("victim", [0, 1], ids=["worker", "run"])
def test_a_killed_worker_gives_an_error_and_no_verdict(waiting, victim, tmp_path):
    processes = stuck_run(waiting)
    processes[victim].kill()
    _, complaint = waiting.communicate()
    assert (waiting.returncode, "there is no verdict" in complaint) == (2, True)
    assert have_ended(processes)
    assert (tmp_path / "saved.json").read_text() == "earlier"
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_workers_end_when_python_is_killed(waiting):
    processes = stuck_run(waiting)
    waiting.kill()
    assert have_ended(processes)


def test_the_graders_end_when_python_is_killed():
    script = """
import time
from testlab.course.executors import completed
for _ in completed(None, time.sleep, {"quick": (0,), "slow": (100,)}):
    print("started", flush=True)
"""
    with psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        children = process.children(recursive=True)
        process.kill()
        assert children
        assert have_ended(children)


def test_two_at_once_share_a_new_cache(tmp_path):
    both = [start(tmp_path, "run", "gcd", "--operators", "ROR", "--json") for _ in range(2)]
    first, second = (json.loads(each.communicate()[0]) for each in both)
    assert first == second
    assert first["score"] == tl.run(tl.mutate(tl.load("gcd"), "ROR")).score


def test_a_write_to_a_full_disk_is_no_kill():
    program = tl.from_source("""#include <stdio.h>
        int f(int n) {
            FILE *log = fopen(n > 0 ? "log" : "/dev/full", "w");
            fputs("text", log);
            return fclose(log);
        }""")
    assert program(1) == 0
    with pytest.raises(tl.SetupError, match="No space left"):
        tl.run(tl.mutate(program, "ROR"), [1])
