"""An explanation as HTML, for the widget and for its picture. The user's text is escaped."""

from collections.abc import Iterable

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.mutant import Mutant
from testlab.running.result import Result, brief
from testlab.suites.suite import Test
from testlab.support.wording import clipped, count
from testlab.views.common import markup
from testlab.views.common.panel_markup import code, prose

INVITATION = '<p class="tl-hint">Select a mutant or a cell to see why the mutant lives or dies.</p>'
STAGES = {
    "Reach": "The changed code runs.",
    "Infect": "The state differs.",
    "Propagate": "The result differs.",
}
WEAK_STAGES = {"Reach": STAGES["Reach"], "Differ": "The state differs at the point."}
# Where a test can stop, by the letters of its cell.
STOPS = {
    "-": "not reached",
    "r": "reached, not infected",
    "i": "infected, not propagated",
    ".": "survived, stage unknown",
    "KCT": "killed",
}
WEAK_STOPS = {"-": "not reached", ".": "same state", "KCT": "killed"}
# How a test fared at each stage, by its cell. Any other cell is a kill.
_PROGRESS = {
    "-": ("no", "later", "later"),
    "r": ("yes", "no", "later"),
    "i": ("yes", "yes", "no"),
    ".": ("yes", "unknown", "no"),
}
_SIGNS = {"yes": "✓", "no": "✗", "later": "·", "unknown": "?"}
_WORDS = {"no": "The test stops here.", "later": "It never gets here.", "unknown": "Cannot tell."}
_SLOW = "<p><b>This is no kill.</b> The proof shows that the mutant is only slower.</p>"
MAX_ROWS = 8


def render(explanation: Explanation, position: int | None) -> str:
    """`position` is the index of the explanation's test in its row, if others can be picked."""
    mutant, test = explanation.mutant, explanation.test
    if equivalence := explanation.equivalence:
        title = _equivalent(mutant, equivalence)
    elif explanation.cell.isupper():
        title = f"How does {code(test.name)} kill {code(mutant.id)}?"
    elif explanation.row != explanation.row.lower():
        title = f"Why does {code(test.name)} miss {code(mutant.id)}?"
    else:
        title = f"Why does {code(mutant.id)} live?"
    is_weak = explanation.compare != "output"
    if is_weak:
        title += f" (weak, at {code(explanation.compare)})"
    results = _results(explanation.original.result, explanation.mutated.result)
    differences = [(what, *pair) for what, pair in explanation.differences.items()]
    return _panel(
        title,
        [_diff(mutant), _test(test), _table("At the end" + ", not compared" * is_weak, results)],
        [
            _stages(explanation.cell, is_weak=is_weak),
            _SLOW * (bool(equivalence) and explanation.cell == "T"),
            f'<p class="tl-why-summary">{_prose(explanation.summary)}</p>',
            _table("At the comparison" if is_weak else "At the first infection", differences),
        ],
    ) + _stops(explanation, position)


def render_alone(mutant: Mutant, equivalence: str) -> str:
    advice = "<p>There is no run of it to show. Add a test, or switch one on.</p>"
    title = _equivalent(mutant, equivalence) if equivalence else f"Why does {code(mutant.id)} live?"
    return _panel(title, [_diff(mutant)], [advice])


def _equivalent(mutant: Mutant, equivalence: str) -> str:
    how, assuming, assumption = equivalence.partition(", assuming ")
    return f"{code(mutant.id)} is {how}{assuming}{assumption and code(assumption)}"


def _panel(title: str, *columns: list[str]) -> str:
    body = "".join(f"<div>{''.join(parts)}</div>" for parts in columns)
    return f'<div class="tl-why-title">{title}</div><div class="tl-why-columns">{body}</div>'


def _diff(mutant: Mutant) -> str:
    return markup.styled(markup.render(mutant))


def _test(test: Test) -> str:
    calls = [
        ", ".join(f"{name}={brief(value)}" for name, value in call.arguments.items()) or "()"
        for call in test.calls[:MAX_ROWS]
    ]
    more = f"; and {len(test.calls) - MAX_ROWS:,} more calls" if test.calls[MAX_ROWS:] else ""
    return f"<p><b>Test {code(test.name)}:</b> {'; then '.join(map(code, calls))}{more}</p>"


def _results(original: Result, mutated: Result) -> list[tuple[str, str, str]]:
    """Each observed part on both sides. If there are many, those that differ come first."""
    old, new = _parts(original), _parts(mutated)
    rows = [(name, old.get(name, "–"), new.get(name, "–")) for name in old | new]
    rows = [row for row in rows if set(row[1:]) - {"''", "–"}]
    statuses = {original.status, mutated.status} if "return" not in old.keys() & new else set()
    if original.ending != mutated.ending or len(statuses) > 1 or not rows:
        rows.insert(0, ("ending", _ending(original), _ending(mutated)))
    if len(rows) > MAX_ROWS:
        rows.sort(key=lambda row: row[1] == row[2])
    return [(name, *_around_difference(a, b)) for name, a, b in rows]


def _parts(result: Result) -> dict[str, str]:
    return {
        f"{name}, call {number}" if len(result.calls) > 1 else name: repr(value)
        for number, call in enumerate(result.calls, 1)
        for name, value in call.items()
    }


def _ending(result: Result) -> str:
    return result.reason or ("returned" if result.status is None else f"exit {result.status}")


def _around_difference(old: str, new: str, width: int = 120) -> tuple[str, str]:
    """Shorten two texts so that their first difference stays in view.

    >>> _around_difference("0123456789a", "0123456789b", 8)
    ('…6789a', '…6789b')
    """
    shared = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    if shared is None:
        shared = min(len(old), len(new)) if old != new else 0
    start = shared - width // 2 if shared > width * 3 // 4 else 0

    def cut(text: str) -> str:
        return "…" * (start > 0) + text[start : start + width] + "…" * (len(text) > start + width)

    return cut(old), cut(new)


def _table(caption: str, rows: Iterable[tuple[str, str, str]]) -> str:
    lines = [
        f'<tr class="{"tl-why-differs" * (old != new)}"><th scope="row">{_short_code(what)}</th>'
        f"<td>{code(old)}</td><td>{'=' if old == new else '≠'}</td><td>{code(new)}</td></tr>"
        for what, old, new in rows
    ]
    if lines[MAX_ROWS:]:
        lines[MAX_ROWS:] = [f'<tr><td colspan="4">and {len(lines) - MAX_ROWS:,} more</td></tr>']
    head = f"<tr><th>{caption}</th><th>original</th><td></td><th>mutant</th></tr>"
    return f"<table><thead>{head}</thead><tbody>{''.join(lines)}</tbody></table>" if lines else ""


def _stages(cell: str, *, is_weak: bool) -> str:
    passed = dict(WEAK_STAGES if is_weak else STAGES)
    states = _PROGRESS.get("r" if is_weak and cell == "." else cell, ("yes",) * 3)[: len(passed)]
    words = {"C": "The mutant crashes.", "T": "The mutant runs over budget."}
    if cell in words:
        passed[next(reversed(passed))] = words[cell]
    items = (
        f'<li class="tl-why-{state}"><b>{_SIGNS[state]} {stage}</b> {_WORDS.get(state, text)}</li>'
        for (stage, text), state in zip(passed.items(), states, strict=True)
    )
    return f'<ol class="tl-why-stages">{"".join(items)}</ol>'


def _stops(explanation: Explanation, position: int | None) -> str:
    """How many tests stop at each stage. Each count is a button that picks the next of them."""
    row, cell, items = explanation.row, explanation.cell, []
    stops = STOPS | ({"KCT": "only slower"} if explanation.equivalence and "T" in row else {})
    for letters, name in (stops if explanation.compare == "output" else WEAK_STOPS).items():
        total, is_here = sum(map(row.count, letters)), cell in letters
        if letters == "." and not total and explanation.compare == "output":
            continue
        text = f"<b>{total:,}</b> {name}"
        if position is None:
            items.append(f"<span>{text}</span>")
            continue
        if is_here and total > 1:
            text += f" (showing {sum(map(row[: position + 1].count, letters)):,} of {total:,})"
        state = f'aria-pressed="{str(is_here).lower()}"{" disabled" * (not total)}'
        items.append(f'<button data-stop="{letters}" {state}>{text}</button>')
    caption = f"<b>Of {count(len(row), 'test')}:</b>"
    if position is not None and len(row) > 1:
        items.append('<i class="tl-hint">Press a count for the next such test.</i>')
    return f'<div class="tl-why-stops">{caption}{"".join(items)}</div>'


def _prose(text: str) -> str:
    return prose(text, _short_code)


def _short_code(text: str) -> str:
    return code(clipped(text, 60))
