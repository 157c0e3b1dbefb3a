"""A page of feedback for each student, and one on the class. All text is escaped."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.results import Result, points
from testlab.course.assignments.tasks.task import Task
from testlab.support.wording import count
from testlab.views.common import markup, panels
from testlab.views.common.panel_markup import code, escaped, table

MOST_MISSED = 10
BANDS = 10


def student_page(key: Key, result: Result) -> str:
    pairs = list(zip(key.parts, result.marks, strict=True))
    rows = ([escaped(p.task.name), p.task.title, _bar(m.points, p.task.points)] for p, m in pairs)
    body = [
        f"<p>{escaped(result.student)}</p>",
        f'<p class="total"><strong>{points(result.total)}</strong> of {points(key.points)}</p>',
        _list(text for texts in result.answers.problems.values() for text in texts),
        _table(["task", "", "points"], rows),
    ]
    for part, marked in pairs:
        wording = panels.prose(part.task.wording(part.question(result.variant).shown))
        body += [f"<h2>{escaped(part.task.name)}: {part.task.title}</h2>", wording]
        body.append(verdict(part.task, marked))
    return _page(f"Feedback: {key.title}", "".join(body))


def verdict(task: Task, marked: Marked) -> str:
    """A mark, or a self-check, with what was missed."""
    mark, is_full = marked.mark, marked.points == task.points
    heading = f"{'✓ ' * is_full}{points(marked.points)} of {points(task.points)} points"
    if mark.share is None:
        heading = "The mark comes after you hand in"
    missed = [item for item in mark.items if not item.is_met]
    heads = ["missed", "", *["what would have done it"] * any(item.hint for item in missed)]
    rows = (_codes(item.id, item.what, item.hint)[: len(heads)] for item in missed)
    style = "passed" if is_full else "failed" if mark.share is not None or mark.notes else "plain"
    return (
        f'<div class="tl-box tl-{style}" role="status"><strong>{heading}</strong>'
        f"{panels.prose(mark.summary)}{''.join(map(panels.prose, mark.notes))}"
        f"{_table(heads, rows)}</div>"
    )


def class_page(key: Key, results: Sequence[Result]) -> str:
    present = [each for each in results if each.is_settled]
    body = [f"<p>{len(present):,} of {count(len(results), 'student')} have a mark.</p>"]
    if present:
        body += [_spread(key, [each.total for each in present]), _tasks(key, present)]
    rows = (
        [
            f'<a href="{quote(each.page)}">{escaped(each.student)}</a>',
            points(each.total),
            *map(escaped, (each.status, each.notes)),
        ]
        for each in results
    )
    body += ["<h2>Students</h2>", _shared_ids(results)]
    body.append(_table(["student", "total", "status", "notes"], rows))
    return _page(f"The class: {key.title}", "".join(body))


def _spread(key: Key, totals: list[float]) -> str:
    bands = Counter(min(int(BANDS * total / key.points + 1e-9), BANDS - 1) for total in totals)
    edges = [points(key.points * band / BANDS) for band in range(BANDS + 1)]
    columns = "".join(
        f'<div><span>{bands[n]}</span><i style="--share: {bands[n] / max(bands.values()):.3f}"></i>'
        f"<small>{edges[n]}–{edges[n + 1]}</small></div>"
        for n in range(BANDS)
    )
    figures = {"Lowest": min, "median": statistics.median, "mean": statistics.mean, "highest": max}
    summary = ", ".join(f"{name} {points(of(totals))}" for name, of in figures.items())  # type: ignore[operator]
    return (
        f"<h2>The spread of marks</h2><p>{summary}, of {points(key.points)}.</p>"
        f'<figure><div class="histogram">{columns}</div>'
        "<figcaption>Students, by their total in points</figcaption></figure>"
    )


def _tasks(key: Key, results: Sequence[Result]) -> str:
    rows, details = [], []
    for index, task in enumerate(part.task for part in key.parts):
        marks = [result.marks[index] for result in results]
        mean = statistics.mean(each.points for each in marks)
        answered = sum(each.status == "ok" for each in marks)
        full = sum(each.points == task.points for each in marks)
        rows.append([escaped(task.name), task.title, _bar(mean, task.points), answered, full])
        items = [item for each in marks for item in each.mark.items]
        asked = Counter((item.id, item.what) for item in items)
        missed = Counter((item.id, item.what) for item in items if not item.is_met)
        worst = sorted(missed, key=lambda item: (-missed[item] / asked[item], item))[:MOST_MISSED]
        cells = ([*_codes(*item), _bar(missed[item], asked[item])] for item in worst)
        if worst:
            details += [f"<h3>{escaped(task.name)}</h3>", _table(["id", "", "missed by"], cells)]
    tasks = _table(["task", "", "mean", "answers", "full marks"], rows)
    if bare := sum(result.marks[0].status == "unknown" for result in results):
        tasks += (
            f"<p>The counts of answers and of misses leave out {count(bare, 'student')}, "
            "of whom this folder has only the points.</p>"
        )
    return f"<h2>Tasks</h2>{tasks}<h2>Most often missed</h2>{''.join(details) or '<p>Nothing.</p>'}"


def _shared_ids(results: Sequence[Result]) -> str:
    users = defaultdict(list)
    for each in (each for each in results if each.answers.id):
        users["".join(each.answers.id.casefold().split())].append(each.student)
    shared = ((id, names) for id, names in users.items() if len(names) > 1)
    return _list(f"{', '.join(names)} all give the id {id}." for id, names in shared)


def _codes(*texts: str) -> list[str]:
    return [code(text.replace("`", "")) for text in texts]


def _bar(part: float, whole: float) -> str:
    bar = f'<span class="bar" style="--share: {part / whole:.1%}"></span>'
    return f"{bar}{points(part)} of {points(whole)}"


def _list(texts: Iterable[str]) -> str:
    items = "".join(f"<li>{escaped(text)}</li>" for text in texts)
    return items and f'<ul class="tl-box tl-failed">{items}</ul>'


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return table(heads, found) if (found := list(rows)) else ""


def _page(title: str, body: str) -> str:
    style = Path(__file__).with_name("pages.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escaped(title)}</title>'
        f"<style>{style}</style></head>"
        f"<body>{markup.styled(f'<h1>{escaped(title)}</h1>{body}')}</body></html>\n"
    )
