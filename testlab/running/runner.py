"""The one way to run C.

A `Runner` stands for one build of a program. Some of its methods *record* runs, and bring back
all that happened. The others *judge* mutants: the worker compares each run with the original's,
and only one letter for each test comes back.
"""

from collections.abc import Sequence

from testlab.running.batch import Batch, Job
from testlab.running.endings import Ending
from testlab.running.lapses import unset_reads
from testlab.running.native.build import build
from testlab.running.native.probes.probe import Probe
from testlab.running.native.worker import Mode, unpack_records, work
from testlab.running.records import FILL, FILLS, FULL, Input, Limits, RunRecord, widest
from testlab.running.target import Target
from testlab.suites.calls import Test

Tests = Sequence[Test] | Sequence[Input]
_MORE_READS_NAMED = 3


class Runner:
    def __init__(
        self,
        target: Target,
        probes: Sequence[Probe] = (),
        *,
        options: Sequence[str] = (),
        uncounted: str = "",
    ) -> None:
        """Build a program with some probes. `build` explains the other arguments."""
        self.target = target
        self.executable = build(target, probes, options, uncounted)

    # Recording, with no mutant switched on

    def record(
        self, tests: Tests, limits: Limits = FULL, *, epoch: int = 0, fill: int = FILL
    ) -> list[RunRecord]:
        """A record of each test. `epoch` sets the clock and addresses, and `fill` unset memory."""
        batch = Batch.to_record(self.target.pack(tests), limits)
        reply = self._work(batch, Mode.RECORD, [Job(batch.every_test)], epoch=epoch, fill=fill)
        return unpack_records(reply, batch.size)

    def record_paths(self, tests: Tests, limits: Limits = FULL) -> list[RunRecord]:
        """Each record also has the marks that the run passed, in order."""
        batch = Batch.to_record(self.target.pack(tests), limits)
        return self._records(batch, Mode.PATH, [Job(batch.every_test)])

    def record_traces(self, tests: Tests, limits: Limits = FULL) -> list[RunRecord]:
        """Each record also has the marks that the run passed, and the variables at each mark."""
        batch = Batch.to_record(self.target.pack(tests), limits)
        return self.trace(batch, [Job(batch.every_test)])

    def record_soundly(self, tests: Tests, limits: Limits = FULL) -> list[RunRecord]:
        """As `record`, but a run that depends on unset memory ends where it first reads it.

        A run that reads such memory is repeated with other bytes there, to see if they matter.
        """
        inputs = self.target.pack(tests)
        records = self.record(inputs, limits)
        doubtful = [index for index, run in enumerate(records) if unset_reads(run.lapses)]
        for fill in FILLS[1:]:
            if not doubtful:
                break
            limits = widest(records[index] for index in doubtful)
            limits = limits._replace(steps=min(limits.steps, FULL.steps), seconds=FULL.seconds)
            others = self.record([inputs[index] for index in doubtful], limits, fill=fill)
            for index, other in zip(list(doubtful), others, strict=True):
                if self.target.behaviour(other) != self.target.behaviour(records[index]):
                    records[index] = _stopped_at_unset_read(records[index])
                    doubtful.remove(index)
        return records

    def record_twice(self, tests: Tests) -> list[tuple[RunRecord, RunRecord]]:
        """The second run has another time of day, other addresses and the reverse order.

        A run that crashes or goes over budget is not repeated, and stands for both.
        """
        inputs = self.target.pack(tests)
        first = self.record_soundly(inputs)
        ended = [index for index, run in enumerate(first) if run.has_ended][::-1]
        again = self.record([inputs[index] for index in ended], epoch=1)
        second = dict(zip(ended, again, strict=True))
        return [(run, second.get(index, run)) for index, run in enumerate(first)]

    # Recording mutants

    def replay(self, batch: Batch, jobs: Sequence[Job]) -> list[RunRecord]:
        """A record for each `?` of each job."""
        return self._records(batch, Mode.RECORD, jobs)

    def trace(self, batch: Batch, jobs: Sequence[Job]) -> list[RunRecord]:
        """As `replay`, with each run's path and the variables along it."""
        return self._records(batch, Mode.TRACE, jobs)

    # Judging mutants. Each method gives each job's row, with a letter in place of each `?`.

    def judge(
        self,
        batch: Batch,
        jobs: Sequence[Job],
        *,
        stops_at_kill: bool = False,
        may_share: bool = False,
    ) -> list[bytes]:
        """Compare behaviour. Jobs that may share a process save a fork."""
        mode = Mode.SCORE if stops_at_kill else Mode.JUDGE
        return _rows(self._work(batch, mode, jobs, may_share=may_share), jobs)

    def screen(self, batch: Batch, jobs: Sequence[Job]) -> list[bytes]:
        """Run the original once, and try each mutant's expression beside its own."""
        return _rows(self._work(batch, Mode.SCREEN, jobs), jobs)

    def find_infections(self, batch: Batch, jobs: Sequence[Job]) -> list[bytes]:
        """Compare the probes' notes with those of the first job, which is the original's."""
        return _rows(self._work(batch, Mode.INFECT, jobs), jobs)

    def compare_states(self, batch: Batch, jobs: Sequence[Job]) -> list[bytes]:
        """Weak mutation. At each site, a job for the original comes before the mutants' jobs."""
        return _rows(self._work(batch, Mode.WEAK, jobs), jobs)

    def compare_variables(
        self, batch: Batch, jobs: Sequence[Job], *, may_share: bool = False, epoch: int = 0
    ) -> list[bytes]:
        """In place of a row, each job gives a bit for each test and variable that differs."""
        reply = self._work(batch, Mode.VARIABLES, jobs, may_share=may_share, epoch=epoch)
        return [row[batch.size :] for row in _rows(reply, jobs)]

    def steer(self, batch: Batch) -> tuple[bytes, bytes]:
        """For a search: a row with `.` for each normal end, and the turns of all the runs."""
        reply = self._work(batch, Mode.STEER, [Job(batch.every_test)])
        return reply[: batch.size], reply[batch.size :]

    def _records(self, batch: Batch, mode: Mode, jobs: Sequence[Job]) -> list[RunRecord]:
        count = sum(job.row.count(b"?") for job in jobs)
        return unpack_records(self._work(batch, mode, jobs), count)

    def _work(
        self,
        batch: Batch,
        mode: Mode,
        jobs: Sequence[Job],
        *,
        epoch: int = 0,
        fill: int = FILL,
        may_share: bool = False,
    ) -> bytes:
        return work(
            self.executable,
            batch.path,
            mode,
            jobs,
            tolerance=self.target.tolerance if batch.tolerance is None else batch.tolerance,
            epoch=epoch,
            fill=fill,
            may_share=may_share,
        )


def _rows(reply: bytes, jobs: Sequence[Job]) -> list[bytes]:
    width = len(reply) // len(jobs)
    return [reply[index * width : (index + 1) * width] for index in range(len(jobs))]


def _stopped_at_unset_read(run: RunRecord) -> RunRecord:
    first, *rest = unset_reads(run.lapses)
    others = [read for read in rest if read.kind == first.kind][:_MORE_READS_NAMED]
    words = first.words + b"".join(b", or %b at @%d" % (read.words, read.line) for read in others)
    return run._replace(ending=Ending.UNSET_READ, line=first.line, fault=words)
