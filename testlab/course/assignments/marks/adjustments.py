"""`adjustments.toml`: what an instructor decides during the term. `docs/marking.md` has it."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from testlab.c.source import NEWLINE
from testlab.course.assignments.editions import Editions
from testlab.course.assignments.marks.dropping import droppable
from testlab.course.assignments.marks.lateness import LatePolicy
from testlab.course.assignments.marks.results import ADJUSTMENTS, TOTAL, points
from testlab.suites.files.disk import read_text
from testlab.support.errors import LabError, look_up, unknown
from testlab.support.wording import clipped

_TABLES = ["set", "add", "accept", "drop", "late", "extension", "handed_in", "handout", "variant"]
_HEADING = re.compile(r"(?m)^(?=[ \t]*\[ *[A-Za-z])")
_NO_SECONDS = re.compile(r"(?m)(= *\d{4}-\d\d-\d\d[ T])(\d\d?):(\d\d)(?=[ \t]*(?:#|$))")
MAX_LETTERS = 5_000_000


class Award(NamedTuple):
    points: float
    comment: str = ""


Decisions = dict[str, Any]  # about one student, by the table's heading, such as `set.kill`


@dataclass
class Adjustments:
    path: Path
    late: LatePolicy = field(default_factory=LatePolicy)
    dropped_tasks: list[str] = field(default_factory=list)
    dropped_ids: dict[str, list[str]] = field(default_factory=dict)  # by task
    handouts: dict[str, str] = field(default_factory=dict)  # by `default` and `everyone`
    by_name: dict[str, Decisions] = field(default_factory=dict)  # as the names were typed


def read_adjustments(folder: Path, editions: Editions) -> Adjustments:
    found, seen = Adjustments(folder / ADJUSTMENTS), set[tuple[str, str]]()
    if not found.path.exists():
        return found
    for table, name, value in _entries(found.path):
        try:
            if (table, name) in seen:
                raise LabError("It is there twice. Keep one.")
            seen.add((table, name))
            _take(found, editions, table, name, value)
        except LabError as error:
            raise LabError(f"In {found.path}, {name!r} under [{table}]: {error}") from None
    for name, decisions in found.by_name.items():
        has_deadline = found.late.deadline or isinstance(decisions.get("extension"), datetime)
        if "handed_in" in decisions and not has_deadline:
            raise LabError(f"{found.path} has a time for {name}. Add a `deadline` under [late].")
    return found


def _entries(path: Path) -> Iterator[tuple[str, str, Any]]:
    """Unlike in strict TOML, a heading may come again, and a time needs no seconds."""
    text = NEWLINE.sub("\n", read_text(path))
    if len(text) > MAX_LETTERS:
        raise LabError(f"{path} is past the limit of {MAX_LETTERS:,} characters.")
    text = _NO_SECONDS.sub(lambda found: f"{found[1]}{found[2]:0>2}:{found[3]}:00", text)
    lines_above = 0
    for section in _HEADING.split(text):
        for heading, table in _parsed(path, section, lines_above).items():
            kind = heading.lower()
            if not isinstance(table, dict):
                raise LabError(f"In {path}, {heading!r} needs a heading above it, such as [late].")
            if kind not in _TABLES:
                raise LabError(f"In {path}: {unknown('heading', heading, _TABLES)}")
            for name, value in table.items():
                if kind not in ("set", "add"):
                    yield kind, name, value
                elif isinstance(value, dict):
                    yield from ((f"{kind}.{name.lower()}", *entry) for entry in value.items())
                else:
                    raise LabError(f"In {path}, [{kind}] needs a task, as in [{kind}.{TOTAL}].")
        lines_above += section.count("\n")


def _parsed(path: Path, section: str, lines_above: int) -> dict[str, Any]:
    try:
        return tomllib.loads(section)
    except (ValueError, RecursionError) as error:
        why = re.sub(r"(?<=at line )\d+", lambda line: str(int(line[0]) + lines_above), str(error))
        raise LabError(
            f"{path} is not TOML: {why}. Put names and comments in straight quotes, write 7.5 "
            "with a point, and give a name once under a heading."
        ) from None


def _take(found: Adjustments, editions: Editions, table: str, name: str, value: Any) -> None:
    if isinstance(value, dict):
        raise LabError('A name with a point needs quotes, as in "ann.lee" = 7.')
    most = editions.latest.key.points_by_task
    kind, _, task = table.partition(".")
    if kind == "late":
        read = look_up("setting", name.lower(), _LATE)
        setattr(found.late, name.lower(), read(value))
    elif kind == "drop":
        look_up("task", name.lower(), most)
        _drop(found, editions, name.lower(), value)
    elif kind == "handout" and name.lower() in ("default", "everyone"):
        found.handouts[name.lower()] = _handout(editions, value)
    else:
        if task:
            full = look_up("task", task, most | {TOTAL: editions.latest.key.points})
            value = _change(value, 0 if kind == "set" else -full, full)
        elif kind == "handout":
            value = _handout(editions, value)
        else:
            value = _PERSONAL[kind](value)
        found.by_name.setdefault(name, {})[table] = value


def _drop(found: Adjustments, editions: Editions, task: str, value: Any) -> None:
    if str(value).lower() in ("true", "all"):
        found.dropped_tasks.append(task)
        return
    ids = value if isinstance(value, list) else [value]
    if not all(isinstance(id, str) for id in ids):
        raise _wrong(value, '"all", or ids such as ["ROR-5-6"]')
    known: dict[str, str] = {}
    for name in editions.names:
        known |= {id.casefold(): id for id in droppable(editions[name].key, task)}
        if all(id.casefold() in known for id in ids):
            found.dropped_ids[task] = [known[id.casefold()] for id in ids]
            return
    strange = next(id for id in ids if id.casefold() not in known)
    raise LabError(unknown("id", strange, ["all", *known.values()]))


def _wrong(value: Any, wanted: str) -> LabError:
    return LabError(f"It is {clipped(str(value), 60)}, but should be {wanted}.")


def _number(value: Any, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise _wrong(value, f"a number from {points(least)} to {points(most)}, with no quotes")
    return round(float(value), 2)


def _change(value: Any, least: float, most: float) -> Award:
    match value:
        case [number, str(comment)]:
            return Award(_number(number, least, most), comment.strip())
        case [number]:
            return Award(_number(number, least, most))
        case list() | str():
            raise _wrong(value, 'points such as 7.5, or [7.5, "A comment."]')
    return Award(_number(value, least, most))


def _time(value: Any) -> datetime:
    """A day alone lasts until its end."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = (datetime if ":" in value else date).fromisoformat(value.strip())
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time(23, 59, 59))
    if not isinstance(value, datetime) or value.tzinfo or not 2000 <= value.year < 3000:
        raise _wrong(value, "a time such as 2027-03-01 17:00, with no zone")
    return value


def _extension(value: Any) -> datetime | timedelta:
    is_time = isinstance(value, date) or (isinstance(value, str) and "-" in value)
    return _time(value) if is_time else timedelta(_number(value, 0, 365))


def _per_cent(value: Any) -> float:
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(\.\d+)? ?%", value):
        return _number(float(value[:-1]), 0, 100)
    if 0 < _number(value, 0, 100) < 1:
        raise _wrong(value, f'per cent: "{points(100 * value)}%", or "{value}%" if you mean that')
    return float(value)


def _comment(value: Any) -> str:
    if value is not True and not isinstance(value, str):
        raise _wrong(value, "true, or a comment in quotes")
    return "" if value is True else value.strip()


def _variant(value: Any) -> int:
    if _number(value, 1, 500) % 1:
        raise _wrong(value, "a whole number")
    return int(value) - 1


def _handout(editions: Editions, value: Any) -> str:
    names = {"latest": editions.latest.name} | {name: name for name in editions.names}
    return look_up("hand-out", str(value).lower(), names)


_LATE: dict[str, Callable[[Any], Any]] = {
    "deadline": _time,
    "penalty": _per_cent,
    "per_day": _per_cent,
    "at_most": _per_cent,
    "grace_minutes": lambda value: _number(value, 0, 100_000),
}
_PERSONAL: dict[str, Callable[[Any], Any]] = {
    "accept": _comment,
    "extension": _extension,
    "handed_in": _time,
    "variant": _variant,
}
