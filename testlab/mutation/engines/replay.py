"""What mutants do on chosen tests. A kill matrix says only whether they differ."""

from collections.abc import Sequence
from contextlib import suppress

from testlab.mutation.engines import schemata, separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.rows import DUE
from testlab.mutation.table import Cell
from testlab.programs.original import Original
from testlab.running.batch import Batch, Job
from testlab.running.records import Input, RunRecord, widest
from testlab.support.errors import CompileError, UnsupportedError

Request = tuple[Mutant, Sequence[Input]]


class Replayer:
    """It uses the metamutant where `schemata` would, and else compiles a mutant alone."""

    def __init__(self, mutants: Mutants, original: Original, engine: str) -> None:
        self.limits = widest(original.records)
        self.switched: set[str] = set()
        if engine == "schemata" and any(mutant.sites for mutant in mutants):
            with suppress(CompileError, UnsupportedError):
                self.built = schemata.prepare(mutants)
                self.switched = set(schemata.reached(self.built, original, mutants))

    def records(self, requests: Sequence[Request]) -> list[dict[Input, RunRecord]]:
        """For each request, what its mutant does on each of its inputs."""
        inputs = list(dict.fromkeys(input for _, wanted in requests for input in wanted))
        column_of = {input: column for column, input in enumerate(inputs)}
        batch = Batch.to_record(inputs, self.limits)
        found: list[dict[Input, RunRecord]] = [{} for _ in requests]
        jobs: list[Job] = []  # for the metamutant, which runs them all at the end
        places: list[tuple[int, Input]] = []  # of each record that those jobs will give
        for index, (mutant, wanted) in enumerate(requests):
            due = sorted(set(wanted), key=column_of.__getitem__)
            row = bytearray(Cell.NOT_REACHED.encode() * len(inputs))
            for input in due:
                row[column_of[input]] = ord(DUE)
            if due and mutant.id in self.switched:
                number = self.built.switches.numbers[mutant.id]
                jobs.append(Job(bytes(row), number, self.built.regions.site(mutant.id)))
                places += [(index, input) for input in due]
            elif due:
                own = separate.build_alone(mutant).replay(batch, [Job(bytes(row))])
                found[index] = dict(zip(due, own, strict=True))
        records = self.built.runner.replay(batch, jobs) if jobs else []
        for (index, input), record in zip(places, records, strict=True):
            found[index][input] = record
        return found
