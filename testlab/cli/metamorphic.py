"""The command `metamorphic`."""

import sys
from textwrap import indent
from typing import Any

import click

import testlab as tl
from testlab.cli import options
from testlab.cli.common import load, own_suite, print_json, rows_of
from testlab.suites.files.records import strict
from testlab.suites.suite import to_records

_SHOWN, _SUSPECTS = 30, 5


@click.command()
@options.program
@options.entry
@options.flags
@options.as_json
@options.relations
@click.option("--tests", metavar="SUITE", help="The source tests. A subject has its own.")
@click.option("--threshold", default=0.5, metavar="X", help="Group paths that are this similar.")
@click.option("--function", metavar="NAME", help="Group the paths of this, and not the entry's.")
@options.outputs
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
    **flags: Any,
) -> None:
    """Check relations between runs of PROGRAM, and point to where it breaks one."""
    loaded = load(program, entry=entry, outputs=outputs, tolerance=tolerance, **flags)
    suite, matrix = own_suite(loaded, tests), None
    if operators is None:
        findings = tl.check_relations(
            loaded, relations, suite, threshold=threshold, function=function
        )
    else:
        mutants = tl.mutate(loaded, operators)
        matrix = tl.run_relations(mutants, relations, suite, threshold=threshold, function=function)
        findings = matrix.findings
    is_violated = any(finding.violated for finding in findings.values())
    suspects = tl.localise(findings) if is_violated else None
    if as_json:
        print_json(**_keys(findings, suspects, matrix))
        for name, finding in findings.items():
            if not finding.pairs and matrix is None:  # `run_relations` has warned already
                click.echo(f"Warning: {name} applies to none of the tests.", err=True)
    else:
        click.echo(_report(findings, suspects, matrix))
    if is_violated:
        sys.exit(1)


def _keys(
    findings: "tl.Findings", suspects: "tl.Localisation | None", matrix: "tl.RelationMatrix | None"
) -> dict[str, Any]:
    keys: dict[str, Any] = {
        "groups": [_group(group) for group in findings.groups],
        "relations": [_relation(findings, finding) for finding in findings.values()],
        "suspicion": None,
    }
    if suspects:
        lines = [line._asdict() for line in suspects.lines if line.failing]
        keys["suspicion"] = {"groups": suspects.ranking, "lines": lines}
    if matrix is not None:
        keys |= {"score": matrix.score, "fewest": matrix.fewest(), "mutants": rows_of(matrix.table)}
    return keys


def _group(group: "tl.Group") -> dict[str, Any]:
    paths = [{"name": path.name, "nodes": path.nodes, "lines": path.lines} for path in group.paths]
    return {
        "name": group.name,
        "prefix": group.prefix.nodes,
        "paths": paths,
        "tests": group.suite.names,
    }


def _relation(findings: "tl.Findings", finding: "tl.Finding") -> dict[str, Any]:
    return {
        "name": finding.name,
        "status": finding.status,
        "applied": len(finding.pairs),
        "violated": len(finding.violated),
        "counterexample": _pair(findings, finding.counterexample),
    }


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
    lines = [repr(findings.groups), "", *_table(findings, matrix)]
    if suspects:
        violated = [finding for finding in findings.values() if finding.violated][:_SUSPECTS]
        lines += ["", "Either the relation or the program is wrong. On small inputs:"]
        lines += [indent(repr(finding.counterexample), "  ") for finding in violated]
        lines += ["", repr(suspects)]
    if matrix is not None:
        fewest = ", ".join(matrix.fewest()[:_SHOWN]) or "none"
        lines += ["", matrix.table.summary(), f"The fewest relations that kill as many: {fewest}"]
    return "\n".join([*lines, "", findings.summary()])


def _table(findings: "tl.Findings", matrix: "tl.RelationMatrix | None") -> list[str]:
    width = max(map(len, [*findings, "relation"]))
    kills = None if matrix is None else matrix.rates()["mutants_killed"]
    heading = f"{'relation':<{width}}  applied  violated"
    lines = [heading if kills is None else f"{heading}   kills"]
    for name, finding in findings.items():
        counts = f"{len(finding.pairs):>7,}  {len(finding.violated):>8,}"
        if kills is not None:
            counts += f"{kills[name]:>8,}"
        lines.append(f"{name:<{width}}  {counts}  {finding.status}")
    return lines
