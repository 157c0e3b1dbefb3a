"""Recognise the frameworks for tests that projects keep among their own files."""

import re
from collections.abc import Iterator
from pathlib import Path

from testlab.c.source import is_file

# A framework's usual header, and a definition that only it makes.
FRAMEWORKS = {
    "unity.h": "UNITY_FRAMEWORK_H",
    "unity_fixture.h": "UNITY_FIXTURE_H_",
    "unity_memory.h": "UNITY_MEMORY_H_",
    "greatest.h": "GREATEST_VERSION_MAJOR",
    "acutest.h": "ACUTEST_H",
    "minunit.h": "MINUNIT_MINUNIT_H",
}
# The libraries that go with an installed header.
LIBRARIES = {"check.h": ("check_pic", "subunit"), "cmocka.h": ("cmocka",)}
_SIGNATURE = re.compile(rf"#\s*define\s+(?:{'|'.join(FRAMEWORKS.values())})\b")
_DEPTH = 3


def is_framework(path: Path, text: str) -> bool:
    return bool(_SIGNATURE.search(text))


def sources_of(header: Path, text: str) -> list[Path]:
    """The .c file that must be linked with a framework's header, if it has one."""
    source = header.with_suffix(".c")
    return [source] if is_framework(header, text) and source.is_file() else []


def folder_with(name: str, start: Path) -> Path | None:
    """The nearest folder that holds a header: below `start`, else below the folder above it."""
    for top in (start, start.parent):
        for folder in folders_below(top):
            if is_file(folder / name):
                return folder
    return None


def folders_below(top: Path) -> Iterator[Path]:
    """The folder and those inside it, nearest first. Hidden ones are passed over."""
    yield top
    for depth in range(1, _DEPTH + 1):
        yield from sorted(top.glob("[!.]*/" * depth))
