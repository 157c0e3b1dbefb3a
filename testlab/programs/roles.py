"""The role of each file of a program, and the words in which a command says so."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testlab.c import vendored
from testlab.c.collecting import absolute, read_tests
from testlab.c.outline import Outline
from testlab.c.source import Sources, is_file
from testlab.programs.usage import asserts_on, holds_tests
from testlab.support.errors import LabError
from testlab.support.wording import few_names

_NAMED = 8
_MAIN = re.compile(r"\bmain\s*\(")


@dataclass
class FileRoles:
    """The files of a program, by their roles. Headers and helpers are found later, from these."""

    code: list[Path]
    tests: list[Path] = field(default_factory=list)
    support: list[Path] = field(default_factory=list)
    untested: list[Path] = field(default_factory=list)  # code that no test names
    include: list[Path] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)  # folders of other people's code
    project: Path | None = None
    is_plain: bool = True  # whether the code is just the C files that were named

    def summary(self, sources: Sources, named_tests: Sequence[Path]) -> str:
        """What was taken for what. Of a plain folder, it is empty unless something is left out."""
        if self.is_plain and not self.project:
            return ""
        root = sources.root or Path()

        def paths(names: Iterable[str]) -> list[Path]:
            return [absolute(root / name) for name in names]

        code = paths(file.name for file in sources.files)
        tests = [path for path in map(absolute, named_tests or self.tests) if path not in code]
        added = [read_tests(sources, test) for test in tests if is_file(test)]
        helpers = paths(file.name for part in added for file in part.files[1:])
        stems = {path.stem for path in code}  # a module need not include its own header
        code += [path for path in helpers if path.stem in stems and not Outline(path).bodies]
        helpers = [path for path in helpers if path not in code]
        linked = [path for path in helpers if holds_tests(Outline(path))]
        support = paths(file.name for part in (sources, *added) for file in part.support)
        roles = {
            "Under test": code,
            "Tests": [path for path in tests if path not in helpers + support] + linked,
            "Helpers of the tests, not mutated": [path for path in helpers if path not in linked],
            "Support": support,
        }
        left_out = self._left_out({path for files in roles.values() for path in files})
        if self.is_plain and not left_out:
            return ""
        return "\n".join(
            f"{role}: {few_names([os.path.relpath(p, root) for p in dict.fromkeys(files)], _NAMED)}"
            for role, files in (roles | left_out).items()
            if files
        )

    def _left_out(self, taken: set[Path]) -> dict[str, list[Path]]:
        """The project's other C files, by the reason."""
        folders = vendored.folders_below(self.project) if self.project else []
        seen = taken.union(folders)
        reasons: dict[str, list[Path]] = {}
        for path in (path for folder in folders for path in sorted(folder.glob("*"))):
            if path in seen or path.name.startswith("."):
                continue
            if os.path.isdir(path):  # noqa: PTH112
                is_unread = vendored.holds_c(path) and not any(path in p.parents for p in taken)
                reason = "a folder that testlab passes over" if is_unread else ""
            elif path.suffix not in (".c", ".h", ".C"):
                reason = ""
            elif path in self.tests:
                reason = "other tests were named"
            else:
                has_main = _MAIN.search(Outline(path).text)
                reason = "a program of its own" if has_main else "the others do not use it"
            if reason:
                reasons.setdefault(f"Left out, as {reason}", []).append(path)
        return reasons


def no_tests(sources: Sources, name: str, advice: str) -> LabError:
    """A program's `main` may be its tests, which only the user can say."""
    files = [Outline(Path(unit.name), unit.text) for unit in sources.units]
    for main in (file for file in files if file.has_main and asserts_on(file, files)):
        code = [str(file.path) for file in files if file is not main]
        command = sources.run_command(code, str(main.path))
        advice += f" If the checks in {main.path} are the tests, use: {command}"
    return LabError(f"{name} has no tests of its own. {advice}")
