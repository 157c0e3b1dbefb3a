"""An analysis as HTML: its overview, and the report. All of the user's text is escaped."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from testlab.course.analysis.analysis import Analysis
from testlab.oracle.ranking import Ranking
from testlab.programs.trace import coverage
from testlab.support.errors import LabError
from testlab.support.wording import count
from testlab.views.common import markup
from testlab.views.common import panel_markup as html
from testlab.views.generation import goals_markup
from testlab.views.graph.layout import lay_out
from testlab.views.graph.overlays import Scene, coverage_overlay
from testlab.views.graph.svg import standalone_svg
from testlab.views.metamorphic import results as metamorphic_markup
from testlab.views.reports import page as report_page

MAX_GRAPHS, MAX_NODES, MAX_ROWS = 30, 300, 100
_SIGNS = {"done": ("covered", "✓"), "skipped": ("infeasible", "○"), "failed": ("missed", "✗")}
_CAUTION = (
    "Generated tests expect what the program does today, right or wrong. They protect against "
    "regressions, and find a fault only when you read them and disagree."
)


def overview(analysis: Analysis) -> str:
    rows = (
        [
            f"<b>{name}</b>",
            '<span class="tl-status tl-{}">{} {}</span>'.format(*_SIGNS[each.status], each.status),
            "<br>".join([_lines(each.summary), *(html.hint(_lines(n)) for n in each.notes)]),
        ]
        for name, each in analysis.stages.items()
    )
    cards = (
        f'<div class="tl-card tl-missed"><p><b>{title}</b></p>'
        f"{''.join(f'<p>{html.code(line)}</p>' for line in lines)}</div>"
        for title, lines in analysis._warnings().items()
    )
    return html.static(html.table(["stage", "status", "result"], rows) + "".join(cards))


def _lines(text: str) -> str:
    """What follows the first line may be source with a caret."""
    first, _, rest = text.partition("\n")
    return html.prose(first) + f"<pre>{html.code(rest)}</pre>" * bool(rest)


def as_page(analysis: Analysis) -> str:
    return report_page.page(
        "Analysis", analysis.program, analysis.matrix, "".join(_sections(analysis))
    )


def _sections(analysis: Analysis) -> Iterator[str]:
    yield f"<h2>Stages</h2>{overview(analysis)}"
    if analysis.suite:
        yield f"<h2>Tests</h2><p>{_CAUTION}</p>{markup.styled(markup.render(analysis.suite))}"
    if goals := analysis.goals:
        left = [goal for goal in goals if goal.status != "covered"]
        listing = goals_markup.listing(left[:MAX_ROWS], "branch") * bool(left)
        yield f"<h2>Branch coverage</h2>{html.static(goals_markup.summary(goals) + listing)}"
    yield f"<h2>Control-flow graphs</h2>{''.join(_graphs(analysis))}"
    if analysis.findings is not None:
        yield f"<h2>Relations</h2>{metamorphic_markup.render(analysis.findings)}"
    if analysis.ranking is not None and analysis.ranking.chosen:
        yield f"<h2>Oracle</h2>{_oracle(analysis.ranking)}"
    if analysis.survivors is not None and (unknown := analysis.survivors.unknown):
        reasons = Counter(goal.reason for goal in unknown).most_common(MAX_ROWS)
        rows = ([f"{number:,}", html.prose(reason)] for reason, number in reasons)
        table = html.table(["mutants", "why they are neither killed nor proved equivalent"], rows)
        yield f"<h2>Undecided mutants</h2>{html.static(table)}"


def _graphs(analysis: Analysis) -> Iterator[str]:
    program, suite = analysis.program, analysis.suite
    covered = cache(partial(coverage, program, suite))
    names = sorted(program.graphs, key=lambda name: name != program.entry)
    for name in names[:MAX_GRAPHS]:
        flow = program.graphs[name]
        try:
            if len(flow.nodes) > MAX_NODES:
                raise LabError(f"It has over {MAX_NODES} nodes, so draw it with testlab.graph.")
            layer = coverage_overlay(Scene(flow, [], "", suite, None, covered))
            said, picture = layer.summary, standalone_svg(lay_out(flow, True), layer, [])
        except LabError as error:
            said, picture = str(error), ""
        yield (
            f'<details class="graph"{" open" * (name == program.entry)}>'
            f"<summary>{html.code(name)} {html.prose(said)}</summary>{picture}</details>"
        )
    if rest := names[MAX_GRAPHS:]:
        yield f"<p>And {count(len(rest), 'more function')}, which testlab.graph draws.</p>"


def _oracle(ranking: Ranking) -> str:
    rows = [["(crashes)", "", "", f"{ranking.crashed:,}", f"{ranking.curve[0]:.1%}"]]
    rows += [
        [
            *(html.code(each["variable"]), each["kind"], f"{each['kills']:,}"),
            *(f"{each['added']:,}", f"{each['effectiveness']:.1%}"),
        ]
        for each in ranking.records()[: min(ranking.size, MAX_ROWS)]
    ]
    heads = ["variable to check", "kind", "kills alone", "adds", "effectiveness"]
    return html.static(html.table(heads, rows))
