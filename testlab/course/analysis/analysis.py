"""What `analyse` gives, and the files that it is saved as."""

import hashlib
import os
import reprlib
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from testlab.export.writing import refuse_source
from testlab.generation.outcome import Goals
from testlab.metamorphic.relations.checking import Findings
from testlab.mutation.matrix import KillMatrix
from testlab.oracle.ranking import Ranking
from testlab.programs.program import Program
from testlab.suites.files.disk import read_bytes, write_bytes
from testlab.suites.suite import Suite, Test
from testlab.support.errors import LabError
from testlab.views.matrix.table import describe

_SHOWN = 5
_REPORT, _TESTS = "report.html", ("tests.csv", "tests.c")
_STAMP = "The tests beside this report:"


class Stage(NamedTuple):
    status: str  # done, skipped or failed
    summary: str  # what it found, or why it was not done
    notes: tuple[str, ...] = ()


@dataclass(eq=False, repr=False)
class Analysis:
    """What each stage found. A part is None if its stage was not done."""

    program: Program
    suite: Suite  # the given tests that pass and the new ones, with the oracle's checks
    stages: dict[str, Stage] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # given tests that fail, and why
    crashes: list[tuple[Test, str]] = field(default_factory=list)  # guesses, and how they crash
    goals: Goals | None = None  # of branch coverage
    matrix: KillMatrix | None = None
    survivors: Goals | None = None  # of the criterion `mutation`
    findings: Findings | None = None
    ranking: Ranking | None = None
    _exported: bytes = b""

    def save(self, folder: str | os.PathLike[str] | None = None) -> Path:
        """Write report.html, tests.csv and tests.c, by default in a new folder. Give the folder."""
        from testlab.course.analysis.page import as_page

        target = output_folder(self.program, folder)
        page = as_page(self)
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LabError(f"Cannot make the folder {target}: {error.strerror}.") from None
        if self.suite:
            self.suite.save(target / "tests.csv")
        else:
            (target / "tests.csv").unlink(missing_ok=True)
        if self._exported:
            write_bytes(target / "tests.c", self._exported)
        else:
            (target / "tests.c").unlink(missing_ok=True)
        digests = (_digest(target / name) for name in _TESTS if (target / name).exists())
        write_bytes(target / _REPORT, f"{page}<!-- {_STAMP} {' '.join(digests)} -->\n".encode())
        return target

    def _warnings(self) -> dict[str, list[str]]:
        """What may be wrong with the program itself, under headings."""
        findings = () if self.findings is None else self.findings.values()
        broken = (each for each in findings if each.violated)
        found = {
            "The program fails these tests, so they are set aside": [
                f"{name}: {reason}" for name, reason in self.failures.items()
            ],
            "It crashes on these guessed inputs, which it may not be meant for": [
                f"{describe(test)}: {reason}" for test, reason in self.crashes
            ],
            "It violates these relations": [repr(each.counterexample) for each in broken],
        }
        return {
            title: lines[:_SHOWN] + [f"and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)
            for title, lines in found.items()
            if lines
        }

    def __repr__(self) -> str:
        lines = [f"Analysis of {self.program.name}"]
        for name, stage in self.stages.items():
            said = f"{stage.status}: " * (stage.status != "done") + stage.summary
            text = indent("\n".join([said, *stage.notes]), " " * 13)
            lines.append(f"  {name:<11}{text.lstrip()}")
        for title, found in self._warnings().items():
            lines += [f"{title}:", indent("\n".join(found), "  ")]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from testlab.course.analysis.page import overview

        return overview(self)


def output_folder(program: Program, folder: str | os.PathLike[str] | None) -> Path:
    """The folder to save in, if that is possible."""
    if folder is None:
        names = (f"{program.name}-analysis{f'-{n}' * (n > 1)}" for n in count(1))
        return next(path for path in map(Path, names) if not path.exists())
    if not isinstance(folder, str | os.PathLike):
        raise LabError(f"Give the path of a folder, and not {reprlib.repr(folder)}.")
    if (target := Path(folder).expanduser()).is_file():
        raise LabError(f"{target} is a file. The analysis needs a folder.")
    refuse_source(program, target / "tests.c")
    for path in (target / name for name in (_REPORT, *_TESTS)):
        if path.exists() and not _is_ours(path):
            raise LabError(
                f"{path} is not as an earlier analysis left it, and would be lost. "
                "Move it, or choose another folder."
            )
    return target


def _is_ours(path: Path) -> bool:
    """A report ends with the digests of the tests that were written beside it."""
    report = path.with_name(_REPORT)
    page = read_bytes(report).decode(errors="replace") if report.is_file() else ""
    if "<title>Analysis: " not in page or 'class="tl-widget"' not in page:
        return False
    if path == report:
        return True
    if _STAMP in page:
        return _digest(path) in page.rpartition(_STAMP)[2]
    # A report without digests was written in the same moment as its tests.
    return abs(path.stat().st_mtime - report.stat().st_mtime) < 1


def _digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
