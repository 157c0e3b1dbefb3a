"""The command `metamorphic`."""

import sys
from textwrap import indent
from typing import Any

import click

import testlab as tl
from testlab.cli.common import analysis, load, own_suite, print_json
from testlab.suites.files.records import strict
from testlab.suites.suite import to_records

_SHOWN, _SUSPECTS = 30, 5


@click.command()
@analysis
@click.option("--relations", metavar="FILE", help="A TOML file. Some subjects have their own.")
@click.option("--tests", metavar="SUITE", help="The source tests. A subject has its own.")
@click.option("--threshold", default=0.5, metavar="X", help="Group paths that are this similar.")
@click.option("--function", metavar="NAME", help="Group the paths of this, and not the entry's.")
@click.option("--outputs", default="", metavar="LIST", help="Globals that count as behaviour.")
@click.option("--tolerance", type=float, metavar="X", help="Relative tolerance for `near`.")
@click.option("--operators", metavar="LIST", help="Also judge the relations on these mutants.")
def metamorphic(
    program: tuple[str, ...],
    entry: str | None,
    as_json: bool,
    relations: str | None,
    tests: str | None,
    threshold: float,
    function: str | None,
    outputs: str,
    tolerance: float | None,
    operators: str | None,
) -> None:
    """Check relations between runs of PROGRAM, and point to where it breaks one."""
    loaded = load(program, entry=entry, outputs=outputs, tolerance=tolerance)
    suite, matrix = own_suite(loaded, tests), None
    if operators is None:
        findings = tl.check_relations(
            loaded, relations, suite, threshold=threshold, function=function
        )
    else:
        mutants = tl.mutate(loaded, operators)
        matrix = tl.run_relations(mutants, relations, suite, threshold=threshold, function=function)
        findings = matrix.findings
    is_violated = any(each.violated for each in findings.values())
    suspects = tl.localise(findings) if is_violated else None
    if as_json:
        print_json(**_keys(findings, suspects, matrix))
        for name in (name for name, each in findings.items() if not each.pairs and matrix is None):
            click.echo(f"Warning: {name} applies to none of the tests.", err=True)
    else:
        click.echo(_report(findings, suspects, matrix))
    sys.exit(is_violated)


def _keys(
    findings: "tl.Findings", suspects: "tl.Localisation | None", matrix: "tl.RelationMatrix | None"
) -> dict[str, Any]:
    groups = [
        {
            "name": each.name,
            "prefix": each.prefix.nodes,
            "paths": [{"name": p.name, "nodes": p.nodes, "lines": p.lines} for p in each.paths],
            "tests": each.suite.names,
        }
        for each in findings.groups
    ]
    relations = [
        {"name": name, "status": each.status, "applied": len(each.pairs)}
        | {"violated": len(each.violated), "counterexample": _pair(findings, each.counterexample)}
        for name, each in findings.items()
    ]
    lines = [each._asdict() for each in suspects.lines if each.failing] if suspects else []
    keys = {"groups": groups, "relations": relations}
    keys |= {"suspicion": {"groups": suspects.ranking, "lines": lines} if suspects else None}
    if matrix is None:
        return keys
    table = matrix.table
    rows = [m.to_record() | {"status": table.status(m), "cells": table[m]} for m in matrix.mutants]
    return keys | {"score": matrix.score, "fewest": matrix.fewest(), "mutants": rows}


def _pair(findings: "tl.Findings", pair: "tl.Pair | None") -> list[dict[str, Any]] | None:
    """The source's run, and then the follow-ups'."""
    if pair is None:
        return None
    return [
        {
            "test": to_records(findings.program.suite([test])),
            "results": list(map(strict, result.calls)),
            "reason": result.reason,
        }
        for test, result in zip(pair.tests, pair.results, strict=True)
    ]


def _report(
    findings: "tl.Findings", suspects: "tl.Localisation | None", matrix: "tl.RelationMatrix | None"
) -> str:
    width = max(map(len, [*findings, "relation"]))
    rates = None if matrix is None else matrix.rates()
    lines = [repr(findings.groups), ""]
    lines.append(f"{'relation':<{width}}  applied  violated{'   kills' * (rates is not None)}")
    for name, each in findings.items():
        kills = "" if rates is None else f"{rates['mutants_killed'][name]:>8,}"
        counts = f"{len(each.pairs):>7,}  {len(each.violated):>8,}{kills}"
        lines.append(f"{name:<{width}}  {counts}  {each.status}")
    if suspects:
        violated = [each for each in findings.values() if each.violated][:_SUSPECTS]
        lines += ["", "Either the relation or the program is wrong. On small inputs:"]
        lines += [indent(repr(each.counterexample), "  ") for each in violated]
        lines += ["", repr(suspects)]
    if matrix is not None:
        fewest = ", ".join(matrix.fewest()[:_SHOWN]) or "none"
        lines += ["", matrix.table.summary(), f"The fewest relations that kill as many: {fewest}"]
    return "\n".join([*lines, "", findings.summary()])
