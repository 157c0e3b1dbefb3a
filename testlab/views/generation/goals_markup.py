"""Goals as HTML, for the widget and for its picture."""

from collections import Counter
from collections.abc import Sequence

from testlab.generation.outcome import STATUSES, Goal, Goals, TruthTable
from testlab.support.wording import clipped, count
from testlab.views.common import markup
from testlab.views.common import panel_markup as html
from testlab.views.generation import truth_table as truth_markup
from testlab.views.generation.truth_table import Pair

PAGE = 100  # goals
_WIDTH = 160  # characters shown of a long text


def summary(goals: Goals) -> str:
    counts = Counter(goal.status for goal in goals)
    bars = (f'<span class="tl-{s}" style="flex-grow: {counts[s]}"></span>' for s in STATUSES)
    words = ", ".join(f"{counts[each]:,} {each}" for each in STATUSES if counts[each])
    # Only a suite that leaves nothing open may show 100%.
    score = goals.score if goals.score == 1 else min(goals.score, 0.999)
    return (
        f'<div class="tl-summary"><b title="Covered, of the goals not proved infeasible">'
        f'{score:.1%}</b><span class="tl-meter">{"".join(bars)}</span><span>'
        f"<b>{html.code(goals.criterion)}</b> of {html.code(goals.program.entry)}: "
        f"{words or 'no goals'}; {count(len(goals.suite), 'test')}</span></div>"
    )


def statuses(goals: Goals) -> str:
    counts = Counter(goal.status for goal in goals)
    buttons = [html.button("status", "", f"all {len(goals):,}")] + [
        html.button("status", each, f"{html.status(each)} {counts[each]:,}")
        for each in STATUSES
        if counts[each]
    ]
    return f'<div class="tl-buttons">{"".join(buttons)}</div>'


def pages(page: int, total: int) -> str:
    if total <= PAGE:
        return ""
    span = f"{page * PAGE + 1:,} to {min((page + 1) * PAGE, total):,} of {total:,}"
    back, on = html.button("page", "-1", "◂ Earlier"), html.button("page", "1", "Later ▸")
    return f'<div class="tl-buttons">{span}{back}{on}</div>'


def listing(goals: Sequence[Goal], criterion: str) -> str:
    describe = html.code if criterion == "mutation" else html.prose
    rows = [
        [
            html.button("goal", goal.id, title=goal.id),
            describe(clipped(goal.description, _WIDTH)),
            html.status(goal.status),
            html.few(goal.tests, 2) or html.prose(clipped(goal.reason, _WIDTH)),
        ]
        for goal in goals
    ]
    nothing = [["", html.hint("No goals to show."), "", ""]]
    return html.listed(["goal", "what it asks", "status", "tests or reason"], rows or nothing)


def detail(goals: Goals, goal: Goal) -> str:
    is_mutant = goals.criterion == "mutation"
    words = html.code(goal.id) if is_mutant else html.prose(goal.description)
    tests = [html.button("test", name) for name in goal.tests[:8]]
    more = f" and {len(goal.tests) - 8:,} more" * (len(goal.tests) > 8)
    outcome = f"by {' '.join(tests)}{more}" if tests else html.prose(goal.reason)
    parts = [f"<p><b>{words}</b>: {html.status(goal.status)} {outcome}</p>"]
    if goal.witness:
        parts.append(f"<p>Witness: {html.code(goal.witness)}</p>")
    if goal.table:
        parts.append(truth_table(goals, goal.table, goal.rows))
    if goals.matrix is not None:
        parts.append(markup.styled(markup.render(goals.matrix.mutants[goal.id])))
    return f'<div class="tl-card tl-{goal.status}">{"".join(parts)}</div>'


def truth_table(goals: Goals, table: TruthTable, chosen: Sequence[int] = ()) -> str:
    """Under MC/DC each condition has its goal's pair, and a button for that goal."""
    pairs = [
        Pair(goal.rows, html.button("goal", goal.id, html.status(goal.status), goal.id))
        for goal in goals
        if goal.table is table and len(goal.rows) == 2
    ]
    return truth_markup.render(table, pairs, chosen)
