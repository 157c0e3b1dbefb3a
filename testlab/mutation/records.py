"""Programs and mutants as plain data, for a file or for another machine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from testlab.c.edits import Edit
from testlab.c.source import Sources, Span
from testlab.c.unit import translate
from testlab.mutation.generate import mutate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.operators import OPERATORS
from testlab.programs.program import Program
from testlab.suites.data_files import checked_files


def program_record(program: Program) -> dict[str, Any]:
    record = {
        **program.sources.to_record(),
        "entry": program.entry,
        "outputs": list(program.interface.outputs),
        "tolerance": program.tolerance,
    }
    if program.assumption:
        record["assume"] = program.assumption
    if files := program.interface.own_files:
        record["files"] = dict(files)
    return record


def program_from(record: Mapping[str, Any]) -> Program:
    sources = Sources.from_record(record)
    entry, outputs, tolerance = record["entry"], record["outputs"], record["tolerance"]
    assume = record.get("assume", "").strip()
    files = checked_files(record.get("files", {}))
    units = translate(sources)
    return Program(sources, units, entry, outputs, tolerance, assume=assume, files=files)


def mutant_record(mutant: Mutant) -> dict[str, Any]:
    return {
        "id": mutant.id,
        "operator": mutant.operator,
        "function": mutant.function,
        "file": mutant.file,
        "start": mutant.edit.span.start,
        "end": mutant.edit.span.end,
        "text": mutant.edit.text,
        "prelude": mutant.edit.prelude,
    }


def mutants_from(program: Program, records: Sequence[Mapping[str, Any]]) -> Mutants:
    """The saved text decides what a mutant is.

    One that today's operators make too can be switched at run time. Any other is compiled alone.
    """
    operators = {record["operator"] for record in records} & set(OPERATORS)
    made_today = mutate(program, operators) if operators else []
    known = {mutant.edit: mutant for mutant in made_today}
    files, mutants = {file.name: file for file in program.sources.files}, []
    for record in records:
        span = Span(files[record["file"]], int(record["start"]), int(record["end"]))
        edit = Edit(span, record["text"], record["prelude"])
        mutant = Mutant(record["id"], record["operator"], record["function"], program, edit)
        if twin := known.get(edit):
            mutant = replace(mutant, sites=twin.sites, trees=twin.trees)
        if not re.fullmatch(r"[-\w]+", mutant.id):
            raise ValueError
        mutants.append(mutant)
    return Mutants(program, mutants)
