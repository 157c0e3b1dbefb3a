"""The one door to SPIN: it writes a verifier, pan, which we compile and run."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

from testlab.c.compiler import find_compiler
from testlab.c.source import decode, encode
from testlab.c.tree import Expression
from testlab.generation.ltl.formulas import Formula
from testlab.generation.spin.promela import Export
from testlab.generation.spin.ranges import MAX_INPUTS
from testlab.model.events import UNSATISFIABLE, Conclusion
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.support.errors import CompileError, LabError, SetupError, UnsupportedError
from testlab.support.system import Scratch, execute

MAX_DEPTH = 1_000_000  # of pan's search. A state of a run takes two: the model's and the claim's
MAX_MEGABYTES = 1024
_MANY = 10_000  # inputs, for which it pays to optimise pan and give it a larger table
_INSTALL = (
    "Install it with `sudo apt install spin` on Debian or Ubuntu, or `brew install spin` on macOS. "
    "The packages of that name for pip and conda are other programs."
)
_OPEN_ORDER = "A run crashes beside a call, and C does not say which comes first."
_UNDEFINED = "A run has an index or a shift count out of range, after which C may do anything."
_SOME_INPUT = "\nnever some_input { do :: !running :: running -> break od }\n"


def find_spin() -> tuple[str, str]:
    """The model checker's path and version."""
    return _find_spin(os.environ.get("PATH", ""))


@cache
def _find_spin(search_path: str) -> tuple[str, str]:
    folders = filter(None, search_path.split(os.pathsep))
    found = (shutil.which("spin", path=folder) for folder in folders)
    others = [str(Path(path).absolute()) for path in found if path]
    for path in others:
        with Scratch() as folder, contextlib.suppress(OSError):
            version = decode(execute([path, "-V"], folder).stdout).strip()
            if version.startswith("Spin Version"):
                return path, version
    problem = f"{others[0]} is not the model checker SPIN" if others else "SPIN was not found"
    raise SetupError(f"{problem}. {_INSTALL}")


class Verifier:
    """The pan of one model, in a folder."""

    def __init__(self, text: str, flags: list[str], folder: Path) -> None:
        self._folder = folder
        compiler = find_compiler()
        (folder / "model.c").write_bytes(encode(text))
        try:
            # Left to itself, SPIN would preprocess with gcc, which may not be there.
            plain = compiler.run(["-E", "-P", "-undef", "model.c"], folder)
            (folder / "model.pml").write_bytes(encode(plain))
            done = execute([find_spin()[0], "-Pcat", "-a", "model.pml"], folder)
            complaint = decode(done.stdout + done.stderr)
            if done.returncode or "rror" in complaint:
                raise UnsupportedError(f"SPIN refused the model: {complaint.strip()[:300]}")
            options = ["-DNOREDUCE", "-DNOFAIR", f"-DMEMLIM={MAX_MEGABYTES}", *flags]
            compiler.run([*options, "pan.c", "-o", "pan"], folder)
        except CompileError as error:
            raise UnsupportedError(f"SPIN's verifier did not compile: {error}") from None

    def run(self, *options: str) -> str:
        done = execute([self._folder / "pan", *options], self._folder)
        return decode(done.stdout) if done.returncode >= 0 else "pan: stopped by a signal"


def refute(
    program: Program,
    formula: Formula,
    assumption: Expression | None,
    confirm: Callable[[Test], bool],
) -> Conclusion:
    """A confirmed counterexample is "covered", and a proof of the formula is "infeasible"."""
    find_spin()
    try:
        export = Export(program, formula, assumption)
        answer = _verify(export, confirm)
    except UnsupportedError as error:
        return Conclusion("unknown", reason=str(error))
    if answer.status == "unknown" and export.chosen:  # a test starts with the globals as declared
        with contextlib.suppress(LabError):
            fresh = _verify(Export(program, formula, assumption, is_fresh=True), confirm)
            return fresh if fresh.test else answer
    return answer


def _verify(export: Export, confirm: Callable[[Test], bool]) -> Conclusion:
    count = export.domains.size
    if count > MAX_INPUTS:
        raise UnsupportedError(
            f"SPIN would have to try {count:,} inputs, and the limit is {MAX_INPUTS:,}. "
            "Narrow the assumption, or use the backend z3."
        )
    with Scratch() as folder:
        flags = [*export.flags, "-O1"] if count > _MANY else export.flags
        return _search(export, Verifier(export.text + _SOME_INPUT, flags, folder), confirm)


def _search(export: Export, pan: Verifier, confirm: Callable[[Test], bool]) -> Conclusion:
    # Choosing an input takes a level of the search for each value that it passes.
    depth = MAX_DEPTH + 2 * sum(map(len, export.domains.values.values()))
    options = ["-n", f"-m{depth}", f"-w{22 if export.domains.size > _MANY else 19}"]
    report = pan.run("-a", "-N", "violation", *options)
    doubt = ""
    if failed := re.search(r"assertion violated\s*(\w*)", report):
        doubt = export.reasons.get(failed[1]) or (_OPEN_ORDER if failed[1] == "0" else _UNDEFINED)
        report = pan.run("-a", "-A", "-N", "violation", *options)
    found = _inputs(pan) if "acceptance cycle" in report else None
    if found is not None:
        test = export.inputs.test(found)
        if confirm(test):
            return Conclusion("covered", test, "SPIN found it")
        reason = f"The compiled program did not confirm SPIN's counterexample {test.calls[0]}."
        if export.chosen:
            values = zip(export.inputs.all, found, strict=True)
            start = ", ".join(f"{given.label} = {given.type.wrap(n)}" for given, n in values)
            reason = f"SPIN's counterexample starts from {start}, and a test cannot set a global."
        return Conclusion("unknown", reason=reason)
    if reason := _shortfall(report) or _left_out(export) or doubt:
        return Conclusion("unknown", reason=reason)
    report = pan.run("-N", "some_input", *options)
    if "end state in claim reached" not in report:
        if reason := _shortfall(report):
            return Conclusion("unknown", reason=reason)
        raise LabError(UNSATISFIABLE)
    return Conclusion("infeasible", reason="SPIN searched every run on all inputs")


def _inputs(pan: Verifier) -> list[int] | None:
    """Replay the trail, in which the model prints its inputs."""
    found = re.search(r"inputs:([-\d ]*)", pan.run("-S", "-N", "violation"))
    return [int(word) for word in found[1].split()] if found else None


def _shortfall(report: str) -> str:
    """Why a search was not exhaustive, if it was not."""
    if "MEMLIM bound" in report or "out of memory" in report:
        return f"SPIN's search passed the limit of {MAX_MEGABYTES:,} MB. Narrow the assumption."
    if "max search depth too small" in report:
        return f"A run is longer than SPIN's limit of about {MAX_DEPTH // 2:,} states."
    if "Search not completed" in report or not re.search(r"errors: 0$", report, re.MULTILINE):
        return f"SPIN's search did not finish: {report.strip()[:300]}"
    return ""


def _left_out(export: Export) -> str:
    """Why the model's inputs are not all that are allowed, if they are not."""
    tried = f"SPIN found no counterexample among {export.domains.size:,} inputs"
    if export.inputs.numbers:
        return f"{tried}, but it cannot try all that scanf may read. Use the backend z3."
    if labels := [input.label for input in export.domains.sampled]:
        bound = f"{labels[0]} >= 1 && {labels[0]} <= 20"
        return (
            f"{tried}, but it tried only some values of {', '.join(labels)}. "
            f'For a proof, bound the inputs, as in assume="{bound}".'
        )
    return ""
