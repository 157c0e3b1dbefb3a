"""Install testlab into .venv, then open the course or run the tests.

    python3 start.py [DIR] [OPTIONS]    open the course; the arguments go to `testlab lab`
    python3 start.py test [OPTIONS]     run the tests; the arguments go to pytest
    python3 start.py test --quick       run a few tests from every part, in about two minutes

This file keeps to the syntax of Python 3.6, so that an old Python can say that it is too old.
"""

import hashlib
import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)


class StartError(Exception):
    """Set-up cannot go on. The message says what to do."""


def check_platform(platform: str, version: "tuple[int, int]") -> None:
    if platform in ("win32", "cygwin", "msys"):
        raise StartError(
            "testlab runs on Linux and macOS. On Windows, install WSL with `wsl --install` "
            "and run this command there, or open the course in your browser with Binder."
        )
    if version < OLDEST_PYTHON:
        raise StartError(
            "testlab needs Python {}.{} or later, and this is {}.{}. Install a newer Python "
            "and run start.py with it.".format(*OLDEST_PYTHON, *version)
        )


def succeeds(command: "list[str]") -> bool:
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def compilers() -> "list[list[str]]":
    """The commands that might compile C, the user's own choice first."""
    try:
        chosen = shlex.split(os.environ.get("CC", ""))
    except ValueError:
        chosen = []
    return [command for command in (chosen, ["cc"], ["gcc"], ["clang"]) if command]


def is_macos_stub(name: str) -> bool:
    """Without the command line tools, Apple's compilers only open a dialog and fail."""
    return (
        sys.platform == "darwin"
        and (shutil.which(name) or "").startswith("/usr/bin/")
        and not succeeds(["xcode-select", "--print-path"])
    )


def has_c_compiler() -> bool:
    """Build a small program, since a compiler may be there without its headers or linker."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "hello.c")
        source.write_text('#include <stdio.h>\nint main(void) { puts("hello"); return 0; }\n')
        arguments = [str(source), "-o", str(source.with_suffix(""))]
        return any(
            not is_macos_stub(command[0]) and succeeds(command + arguments)
            for command in compilers()
        )


def make_venv(venv: Path) -> None:
    if importlib.util.find_spec("ensurepip") is None:
        raise StartError(
            "This Python cannot make virtual environments. On Debian and Ubuntu, run "
            "`sudo apt install python{}.{}-venv` and try again.".format(*sys.version_info)
        )
    print(f"Making a new environment in {venv}", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(venv)]) != 0:
        raise StartError(f"Could not make {venv}. Fix the error above and try again.")


def pip_install(python: Path, root: Path, extras: "list[str]") -> None:
    project = ".[{}]".format(",".join(extras)) if extras else "."
    print("Installing testlab. The first time, this takes a few minutes.", flush=True)
    command = [str(python), "-m", "pip", "install", "--disable-pip-version-check"]
    command += ["--constraint", "constraints.txt", "--editable", project]
    if subprocess.call(command, cwd=root) != 0:
        raise StartError(
            "The install failed. Read pip's message above, check your connection and try again."
        )


def install(root: Path, extras: "set[str]") -> Path:
    """Bring root/.venv up to date, and return its Python."""
    venv = root / ".venv"
    python = venv / "bin" / "python"
    stamp = venv / "testlab.json"
    unfinished = root / ".venv.unfinished"

    try:
        installed = json.loads(stamp.read_text())
    except (OSError, ValueError):
        installed = {"root": str(root), "digest": None, "extras": []}
    recipe = (root / "pyproject.toml").read_bytes() + (root / "constraints.txt").read_bytes()
    wanted = {
        "root": str(root),
        "digest": hashlib.sha256(recipe).hexdigest(),
        "extras": sorted(extras.union(installed["extras"])),
    }
    # A half-installed, moved or outdated environment cannot be mended, only made again.
    probe = f"import pip, sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    sound = (
        not unfinished.exists()
        and installed["root"] == wanted["root"]
        and succeeds([str(python), "-c", probe])
    )
    if sound and installed == wanted:
        return python

    unfinished.touch()
    if not sound:
        make_venv(venv)
    pip_install(python, root, wanted["extras"])
    stamp.write_text(json.dumps(wanted))
    unfinished.unlink()
    return python


def launch(arguments: "list[str]") -> None:
    check_platform(sys.platform, sys.version_info[:2])
    if arguments[:1] == ["test"]:
        python = install(ROOT, {"dev"})
        command = ["pytest", "-n", "auto", *arguments[1:]]
        os.chdir(ROOT)
    else:
        python = install(ROOT, set() if has_c_compiler() else {"ziglang"})
        command = ["testlab", "lab", *arguments]
    path = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    os.execve(python, [str(python), "-m", *command], {**os.environ, "PATH": path})


def main() -> int:
    try:
        launch(sys.argv[1:])
    except (StartError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nStopped. Run the same command to start again.", file=sys.stderr)
        return 130
    return 2


if __name__ == "__main__":
    sys.exit(main())
