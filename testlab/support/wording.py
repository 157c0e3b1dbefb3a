"""Small pieces of text that messages and views share."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(texts: Sequence[str], most: int, more: str = "and {:,} more") -> list[str]:
    """At most so many of the texts, and then one that says how many are left.

    >>> first_few(["a", "b", "c", "d"], 2)
    ['a', 'b', 'and 2 more']
    """
    if len(texts) <= most:
        return list(texts)
    return [*texts[:most], more.format(len(texts) - most)]


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def few_names(names: Sequence[str], most: int = 3) -> str:
    """The first names in one phrase, and how many more there are.

    >>> few_names(["t1", "t2", "t3"], 2)
    't1, t2 and 1 more'
    """
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
