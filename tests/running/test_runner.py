"""The runner's own promises, and that it agrees with the runtime about their protocol."""

import re

import pytest

import testlab as tl
from testlab.running.batch import Batch, Job
from testlab.running.endings import Ending
from testlab.running.native.runtime_cache import RUNTIME
from testlab.running.native.worker import unpack_records, work
from testlab.running.records import Limits

HALVE = "int steps(int n) { int count = 0; for (; n != 1; n /= 2) count++; return 12 / count; }"


@pytest.fixture(scope="module")
def program():
    return tl.from_source(HALVE)


def test_a_record_says_how_the_run_ended(program):
    suite = program.suite([8, 1, 0])
    records = program.runner.record(suite, Limits(steps=100))
    endings = [Ending.RETURNED, Ending.ZERO_DIVISOR, Ending.OUT_OF_STEPS]
    assert [record.ending for record in records] == endings
    assert program.result(records[0], suite[0]).calls[0]["return"] == 4


def test_a_batch_can_be_run_again_in_part_and_by_another_build(program):
    inputs = program.pack(program.suite([2, 4, 8]))
    originals = program.runner.record(inputs)
    batch = Batch.to_judge(inputs, originals)
    (again,) = program.runner.replay(batch, [Job(b"-?-")])
    assert again.behaviour == originals[1].behaviour
    other = tl.from_source(HALVE.replace("12 / count", "12 - 6 * (count - 1)"))
    assert other.runner.judge(batch, [Job(batch.every_test), Job(b"--?")]) == [b"..K", b"--K"]


def test_the_file_of_a_batch_goes_with_it():
    batch = Batch.to_record([])
    path = batch.path
    assert path.exists()
    del batch
    assert not path.exists()


def test_the_endings_are_the_runtimes():
    header = (RUNTIME / "testlab.h").read_text()
    names = re.findall(r"TESTLAB_(\w+)", re.search(r"enum testlab_ending {(.*?)}", header, re.S)[1])
    assert list(enumerate(names)) == [(ending.value, ending.name) for ending in Ending]
    assert [ending for ending in Ending if not ending.reason] == [Ending.RETURNED, Ending.EXITED]


def test_a_worker_refuses_a_mode_that_it_does_not_know(program):
    batch = Batch.to_record(program.pack(program.suite([2])))
    with pytest.raises(tl.SetupError, match="the mode"):
        work(program.runner.executable, batch.path, "weaker", [Job(b"?")], tolerance=0)


@pytest.mark.parametrize("reply", [b"", b"\0" * 50, b"\x7f" * 200], ids=["none", "short", "odd"])
def test_a_damaged_reply_gives_no_verdict(reply):
    with pytest.raises(tl.SetupError, match="overwrote"):
        unpack_records(reply, 1)
