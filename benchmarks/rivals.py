"""What `speed.py` compares the engines with: the plain compiler, and universalmutator."""

import resource
import shlex
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import testlab as tl
from testlab.c.compiler import DIALECT, LENIENT, find_compiler
from testlab.c.source import Sources, encode
from testlab.running.native.harness import HarnessWriter, around
from testlab.running.native.runtime_cache import RUNTIME
from testlab.support.system import cores

_MEMORY = 1 << 30  # for a mutant that allocates without end
Outcome = tuple[int, bytes] | None  # the exit status and the output, unless time ran out


class Plain:
    """A program as an ordinary executable, with each test as arguments and standard input.

    Of a function it shows the output, and the result if that is a number.
    """

    def __init__(self, program: tl.Program, suite: tl.Suite, folder: Path) -> None:
        self.sources, self.file = program.sources, program.entry_file.name
        self.is_main = program.interface.is_main
        inputs = [unit.name for unit in self.sources.units]
        if self.is_main:
            self.tests = [(t.arguments["args"], encode(t.arguments["stdin"])) for t in suite]
        else:
            self.tests = [([packed.hex()], b"") for packed, _ in program.pack(suite)]
            functions = (each for unit in program.units for each in unit.functions)
            entry = next(each for each in functions if each.name == program.entry)
            shown = "testlab_put_real(testlab_result);" if entry.result.is_arithmetic else ""
            (folder / "harness.c").write_text(
                '#include "testlab.h"\n#include "harness.h"\nvoid testlab_put_real(double);\n'
                f'#define main own_main\n#include "{self.file}"\n'
                + around(program.interface, entry, HarnessWriter(), "", shown)
            )
            driver = Path(__file__).resolve().with_name("driver.c")
            find_compiler().run(["-I", RUNTIME, "-O1", "-c", driver, "-o", "driver.o"], folder)
            inputs.remove(self.file)
            inputs += [f"-I{RUNTIME}", "-I.", f"{folder}/harness.c", f"{folder}/driver.o"]
        self.compiler = [*find_compiler().command, *DIALECT, *LENIENT]
        self.build = [*self.compiler, *inputs, "-lm", "-o", "plain"]


def _outcomes(plain: Plain, sources: Sources, folder: Path) -> tuple[list[Outcome], float, float]:
    """What each test does, the seconds of compiling, and the seconds lost to time-outs."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    sources.write(folder)
    start = time.perf_counter()
    subprocess.run(plain.build, cwd=folder, check=True)
    compiling, waiting = time.perf_counter() - start, 0.0
    found: list[Outcome] = []
    for arguments, stdin in plain.tests:
        start = time.perf_counter()
        try:
            command = [folder / "plain", *arguments]
            done = subprocess.run(command, input=stdin, capture_output=True, timeout=0.1)
            found.append((done.returncode, done.stdout))
        except subprocess.TimeoutExpired:
            found.append(None)
            waiting += time.perf_counter() - start
    return found, compiling, waiting


def baseline(plain: Plain, mutants: tl.Mutants, folder: Path) -> tuple[float, float, list[str]]:
    """A compile for each mutant and a process for each cell, on all cores.

    Gives the seconds, the share of them that is compiling, and rows with `K` for a kill. Time-outs
    are free, so that the choice of a limit cannot make the baseline look slow.
    """
    with ProcessPoolExecutor(cores()) as pool:
        expected, _, _ = pool.submit(_outcomes, plain, plain.sources, folder / "original").result()
        start = time.perf_counter()
        jobs = [pool.submit(_timed, plain, m.sources, folder / m.id) for m in mutants]
        rows, compiling, busy = zip(*(job.result() for job in jobs), strict=True)
        seconds = min(time.perf_counter() - start, sum(busy) / cores())
    kills = ["".join(".K"[a != b] for a, b in zip(row, expected, strict=True)) for row in rows]
    return seconds, sum(compiling) / sum(busy), kills


def _timed(plain: Plain, sources: Sources, folder: Path) -> tuple[list[Outcome], float, float]:
    start = time.perf_counter()
    found, compiling, waiting = _outcomes(plain, sources, folder)
    return found, compiling, time.perf_counter() - start - waiting


def universalmutator(plain: Plain, folder: Path, sample: int) -> tuple[int, float, float]:
    """Its number of mutants, and its seconds a mutant to make them and to run them.

    It uses one core. In its favour, a function's tests all run in one process, and a mutant that
    does not end is stopped after 2 s, not the default 30.
    """
    plain.sources.write(folder)
    (folder / "mutants").mkdir()
    lines = [shlex.join(["./plain", *(each for test, _ in plain.tests for each in test)])]
    if plain.is_main:
        lines.clear()
        for number, (arguments, stdin) in enumerate(plain.tests):
            (folder / f"{number}.in").write_bytes(stdin)
            lines.append(f"{shlex.join(['./plain', *arguments])} < {number}.in; echo $?")
    (folder / "tests.sh").write_text(
        "\n".join(["ulimit -c 0", f"ulimit -d {_MEMORY >> 10}", *lines, ""])
    )
    test = f"{shlex.join(plain.build)} && sh tests.sh"

    def seconds(*command: str) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - start

    seconds("sh", "-c", f"{test} > expected")
    check = shlex.join([*plain.compiler, "-c", plain.file, "-o", "check.o"])
    making = seconds("mutate", plain.file, "--cmd", check, "--mutantDir", "mutants")
    count = len(list((folder / "mutants").iterdir()))
    analyse = ["analyze_mutants", plain.file, f"{test} | cmp - expected", "--mutantDir", "mutants"]
    analyse += ["--seed", "0", "--numMutants", str(sample := min(sample, count))]
    return count, making / count, seconds(*analyse, "--timeout", "2") / sample
