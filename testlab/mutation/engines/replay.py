"""What mutants do on chosen tests. A kill matrix says only whether they differ."""

from collections.abc import Sequence

from testlab.mutation.engines import schemata, separate
from testlab.mutation.mutant import Mutant, Mutants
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
        try:
            if engine == "schemata" and any(mutant.sites for mutant in mutants):
                self.built = schemata.prepare(mutants)
                self.switched = set(schemata.reached(self.built, original, mutants))
        except (CompileError, UnsupportedError):
            pass

    def records(self, requests: Sequence[Request]) -> list[dict[Input, RunRecord]]:
        inputs = list(dict.fromkeys(each for _, wanted in requests for each in wanted))
        columns = {each: index for index, each in enumerate(inputs)}
        found: list[dict[Input, RunRecord]] = [{} for _ in requests]
        jobs: list[Job] = []
        places: list[tuple[int, int]] = []  # of each record that the jobs will give
        batch = Batch.to_record(inputs, self.limits)
        for index, (mutant, wanted) in enumerate(requests):
            due, row = sorted({columns[each] for each in wanted}), bytearray(b"-" * len(inputs))
            for column in due:
                row[column] = ord("?")
            if due and mutant.id in self.switched:
                number = self.built.switches.numbers[mutant.id]
                jobs.append(Job(bytes(row), number, self.built.regions.site(mutant.id)))
                places += [(index, column) for column in due]
            elif due:
                own = separate.build_alone(mutant).replay(batch, [Job(bytes(row))])
                found[index] = {inputs[c]: record for c, record in zip(due, own, strict=True)}
        records = self.built.runner.replay(batch, jobs) if jobs else []
        for (index, column), record in zip(places, records, strict=True):
            found[index][inputs[column]] = record
        return found
