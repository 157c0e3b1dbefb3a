"""Paths, searches, findings and pairs as HTML. All of the user's text is escaped."""

from testlab.metamorphic.paths.paths import Paths
from testlab.metamorphic.paths.searching import Search
from testlab.metamorphic.relations.checking import Findings
from testlab.metamorphic.relations.pairs import Pair
from testlab.metamorphic.relations.zones import ZoneMap
from testlab.support.wording import clipped, count
from testlab.views.common import panel_markup as html
from testlab.views.common.embedding import embed
from testlab.views.metamorphic import figures

MAX_ROWS, MAX_COUNTEREXAMPLES = 30, 2
_SIGNS = {
    "passed": ("holds", "✓"),
    "violated": ("violated", "✗"),
    "never applied": ("unknown", "?"),
}


def render(value: Paths | Search | Findings | ZoneMap) -> str:
    match value:
        case Paths():
            return html.static(_paths(value))
        case Search():
            return html.static(_search(value))
        case Findings():
            return html.static(_findings(value))
        case ZoneMap():
            return embed(figures.zone_map(value))


def _paths(paths: Paths) -> str:
    first = sorted(paths, key=lambda path: ("covered", "unknown", "infeasible").index(path.status))
    shown = max(min(len(paths) - len(paths.infeasible) + 3, MAX_ROWS), 12)
    rows = (
        [
            html.code(p.name),
            html.code(p.numbers()),
            html.status(p.status),
            html.few(p.tests, 2) or html.prose(p.reason),
        ]
        for p in first[:shown]
    )
    table = html.table(["path", "nodes", "status", "tests, or why there are none"], rows)
    return f"<p><b>{html.prose(paths.summary())}</b></p>{table}{more(len(paths) - shown, 'path')}"


def _search(search: Search) -> str:
    targets = list(search.to_pandas().groupby("target", sort=False))
    rows = (
        [
            html.code(str(target)),
            f"{trials['found'].sum()} of {len(trials)}",
            f"{trials['generations'].mean():,.1f}",
            f"{trials['runs'].mean():,.0f}",
            f"{1000 * trials['seconds'].mean():,.1f}",
        ]
        for target, trials in targets[:MAX_ROWS]
    )
    table = html.table(["target", "found", "mean generations", "mean runs", "mean ms"], rows)
    plot = "" if search.method == "solver" else embed(figures.convergence(search))
    rest = more(len(targets) - MAX_ROWS, "target")
    return f"<p><b>{html.prose(search.summary())}</b></p>{table}{rest}{plot}"


def _findings(findings: Findings) -> str:
    rows = (
        [
            html.code(name),
            '<span class="tl-status tl-{}">{} {}</span>'.format(*_SIGNS[each.status], each.status),
            f"{len(each.pairs):,}",
            f"{len(each.violated):,}",
            html.code(clipped(each.rule.relation.follow_up_text, 90)),
        ]
        for name, each in findings.items()
    )
    parts = [
        f"<p><b>{html.prose(findings.summary())}</b></p>",
        html.table(
            ["relation", "status", "applied", "violated", "follow-up, and what must hold"], rows
        ),
    ]
    if violated := [each for each in findings.values() if each.violated]:
        small = (each.counterexample for each in violated[:MAX_COUNTEREXAMPLES])
        parts.append(
            "<p>Either the relation or the program is wrong. Here it is on small inputs.</p>"
        )
        parts += (pair(each) for each in small if each)
    if len(violated) > MAX_COUNTEREXAMPLES:
        code = html.code(f"[{violated[MAX_COUNTEREXAMPLES].name!r}].counterexample")
        parts.append(html.hint(f"For another, take {code}."))
    return "".join(parts)


def pair(shown: Pair) -> str:
    kind, words = ("violated", "✗ violated") if shown.is_violated else ("holds", "✓ holds")
    labels = ["source", *["follow-up"] * len(shown.follow_ups)]
    lines = (
        f"<p>{label}: {html.code(run)}</p>"
        for label, run in zip(labels, shown.run_texts, strict=True)
    )
    return (
        f'<div class="tl-card tl-{kind}"><p>{html.code(shown.relation)} '
        f'<span class="tl-status">{words}</span></p>{"".join(lines)}{html.hint(shown.note)}</div>'
    )


def more(number: int, noun: str) -> str:
    rest = count(number, f"more {noun}")
    return f"<p>{html.hint(f'And {rest}, in .to_pandas().')}</p>" if number > 0 else ""
