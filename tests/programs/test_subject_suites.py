"""The bundled suites expect what plain Python computes, so the C is not its own oracle."""

import csv
import datetime
import json
import math
import statistics
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "data"


def triangle(a, b, c):
    shortest, second, longest = sorted([a, b, c])
    if shortest + second <= longest:
        return 0
    return {3: 1, 2: 2, 1: 3}[len({a, b, c})]


def next_date(today):
    try:
        date = datetime.date(**today)
    except ValueError:
        return {"year": 0, "month": 0, "day": 0}
    if date == datetime.date.max:
        return {"year": 10000, "month": 1, "day": 1}
    date += datetime.timedelta(days=1)
    return {"year": date.year, "month": date.month, "day": date.day}


def binary_search(items, count, key):
    assert count <= len(items)
    searched = items[:count]
    assert searched == sorted(set(searched))
    return searched.index(key) if key in searched else -1


def sort(items, count):
    assert count <= len(items)
    return sorted(items[:count]) + items[count:]


def transpose(rows, columns, matrix, result):
    assert [len(row) for row in matrix] == [columns] * rows
    assert result == [[0] * rows] * columns
    return [list(column) for column in zip(*matrix, strict=True)]


def three_way(a, b, c):
    if c == 3:
        return 40
    return 50 * (a < 5 and b >= 20) if a < 10 else (30, 10)[b >= 50]


REFERENCES = {
    "binary_search": binary_search,
    "gcd": lambda a, b: math.gcd(a, b),
    "middle": lambda a, b, c: statistics.median([a, b, c]),
    "newton": lambda x: math.sqrt(x) if x >= 0 else -1.0,
    "next_date": next_date,
    "sort": sort,
    "three_way": three_way,
    "transpose": transpose,
    "triangle": triangle,
}


def read_suite(subject):
    with (DATA / subject / "tests.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("subject", REFERENCES)
def test_expected_values_match_the_reference(subject):
    rows = read_suite(subject)
    assert rows
    for row in rows:
        name = row.pop("test")
        expected = json.loads(row.pop("expected"))
        arguments = {parameter: json.loads(cell) for parameter, cell in row.items()}
        assert REFERENCES[subject](**arguments) == expected, name


@pytest.mark.parametrize("subject", [*REFERENCES, "formatter"])
def test_names_are_unique(subject):
    """Rows that share a name would be read as successive calls of one test."""
    names = [row["test"] for row in read_suite(subject)]
    assert len(set(names)) == len(names)
