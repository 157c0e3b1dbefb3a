"""Run the compiler, the linker and built programs where hostile C can do no harm.

Bubblewrap shows a command only the system's programs and the scratch folders that it names.
`jail.c` adds limits and a filter of system calls. A container such as Gradescope's allows no
bubblewrap, so there the commands run as users who own nothing.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from testlab.c import classroom
from testlab.c.compiler import find_compiler
from testlab.c.source import decode
from testlab.running.native.runtime_cache import RUNTIME
from testlab.support.errors import LabError, SetupError
from testlab.support.system import Scratch

SETTING, SEPARATE_USER = "TESTLAB_SANDBOX", "user"  # in the environment
SECONDS = 15  # for one command
PROCESSES, MEMORY, DISK = 32, 1 << 30, 64 << 20
_COMPILER_MEMORY = 2 << 30
_FIRST_SPARE_USER, _SPARE_USERS = 61_184, 4_000  # numbers that no system gives to accounts
_HERE = Path(__file__).parent
_OURS = (classroom.INCLUDE, classroom.PROTOTYPES, RUNTIME)
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
_TOOLS = ("/bin", "/usr/bin", "/usr/include", "/usr/libexec", "/etc/alternatives")
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/var/crash", "/dev/shm", "/run/lock")
_ADVICE = (
    "Tests in C are marked only in a sandbox, which needs Linux, the system's gcc and bubblewrap "
    "0.7 or later: apt install bubblewrap. Inside Docker or on macOS, mark them on Gradescope or "
    "in a Linux virtual machine."
)
Completed = subprocess.CompletedProcess[bytes]


class Sandbox:
    """Making one proves that it holds. Its `execute` stands in for that of `support.system`."""

    def __init__(self) -> None:
        self._is_root = os.geteuid() == 0
        self._bwrap = shutil.which("bwrap") if os.environ.get(SETTING) != SEPARATE_USER else None
        has_users = self._is_root and os.environ.get(SETTING) == SEPARATE_USER
        if sys.platform != "linux" or not (self._bwrap or has_users):
            raise SetupError(f"There is no sandbox. {_ADVICE}")
        self.name = "bubblewrap" if self._bwrap else "a separate user"
        self._runner = _FIRST_SPARE_USER + os.getpid() % _SPARE_USERS
        self._builder = _FIRST_SPARE_USER + _SPARE_USERS
        self._home = Scratch()
        try:
            find_compiler().run([_HERE / "jail.c", "-o", "jail"], self._home.path)
            self._prove()
        except LabError as error:
            raise SetupError(f"The sandbox does not work here. {error}\n{_ADVICE}") from None

    def _prove(self) -> None:
        with Scratch() as folder, Scratch() as private, Scratch() as place:
            (private / "secret").write_text("secret")
            shutil.copy(_HERE / "escapes.c", folder)
            done = self.execute([*find_compiler().command, "escapes.c"], folder)
            if not done.returncode:
                done = self.execute([folder / "a.out", f"/.{private}/secret"], place)
        if done.returncode:
            raise SetupError(decode(done.stderr).strip())
        if escapes := decode(done.stdout).splitlines():
            raise SetupError(f"A program in it could {', and '.join(escapes)}.")

    def execute(self, command: Sequence[str | Path], folder: Path, stdin: bytes = b"") -> Completed:
        """A program in a scratch folder is one that we have built. Any other is the compiler."""
        words = [str(word) for word in command]
        if not _scratch_of(words[0]):
            return self._watched(self._compiling(words, folder), folder, stdin)
        try:
            return self._watched(self._running(words, folder), folder, stdin)
        finally:
            if not self._bwrap:
                _remove_files_of(self._runner)

    def _compiling(self, words: list[str], folder: Path) -> list[str]:
        named = sorted({*filter(None, map(_scratch_of, [str(folder), *words]))})
        if not self._bwrap:
            for path in (path for top in named for path in (top, *top.rglob("*"))):
                with contextlib.suppress(FileNotFoundError):  # another compiler's temporary file
                    os.chown(path, self._builder, self._builder)
            return self._jailed(self._builder, 0, _COMPILER_MEMORY, words)
        mounts = [word for path in named for word in ("--bind", str(path), str(path))]
        mounts += [word for path in (*_TOOLS, *_OURS) for word in _shown(path)]
        return self._wrapped(mounts, folder, self._jailed(0, 0, _COMPILER_MEMORY, words))

    def _running(self, words: list[str], folder: Path) -> list[str]:
        """Each run has the same names, an empty folder, and a program that it cannot read."""
        given = [word for word in words if _scratch_of(word)]
        names = {word: f"./{Path(word).name}" for word in given}
        for word in given:
            Path(word).chmod(0o111 if word == words[0] else 0o444)
        user = self._runner if self._is_root else 0  # no limit on processes holds for root
        jailed = self._jailed(user, PROCESSES, 0, [names.get(word, word) for word in words])
        if not self._bwrap:
            for word in given:
                os.chown(word, 0, 0)
                (folder / names[word]).hardlink_to(word)
            os.chown(folder, user, user)
            return jailed
        mounts = ["--unshare-net", "--unshare-ipc"]  # `jail.c` alone keeps the compiler from these
        mounts += ["--perms", "0777", "--size", str(DISK), "--tmpfs", "/run"]
        for word in given:
            mounts += ["--ro-bind", word, f"/run/{Path(word).name}"]
        return self._wrapped(mounts, Path("/run"), jailed)

    def _jailed(self, user: int, processes: int, memory: int, words: list[str]) -> list[str]:
        jail = "/jail" if self._bwrap else str(self._home.path / "jail")
        return [jail, str(user), str(processes), str(memory), *words]

    def _wrapped(self, mounts: list[str], folder: Path, words: list[str]) -> list[str]:
        assert self._bwrap
        options = ["--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]
        if self._is_root:
            options += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        for path in ("/dev", "/usr"):
            options += ["--perms", "0755", "--dir", path]
        options += [word for path in _LIBRARIES for word in _shown(path)]
        options += ["--dev-bind", "/dev/null", "/dev/null"]
        options += ["--ro-bind", str(self._home.path / "jail"), "/jail", *mounts]
        options += ["--remount-ro", "/", "--chdir", str(folder), "--setenv", "TMPDIR", str(folder)]
        return [self._bwrap, *options, *words]

    def _watched(self, command: list[str], folder: Path, stdin: bytes) -> Completed:
        """The streams are files, so the limit on a file's size holds for them too."""
        environment = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TMPDIR": str(folder)}
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            with (
                subprocess.Popen(
                    command,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                ) as process,
                _Watchdog(process.pid, None if self._bwrap else folder) as watchdog,
            ):
                process.communicate(stdin)
            if watchdog.excess:
                raise LabError(f"The tests were stopped, because they took {watchdog.excess}.")
            out.seek(0)
            err.seek(0)
            return Completed(command, process.returncode, out.read(), err.read(100_000))


class _Watchdog(threading.Thread):
    """It stops a group of processes that takes too much, and whatever is left of it at the end."""

    def __init__(self, group: int, disk: Path | None) -> None:
        super().__init__()
        self._group, self._disk, self._done = group, disk, threading.Event()
        self._due, self._used_before = time.monotonic() + SECONDS, self._disk_used()
        self.excess = ""

    def __enter__(self) -> "_Watchdog":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self.join()

    def run(self) -> None:
        while not (self.excess or self._done.wait(0.05)):
            if time.monotonic() > self._due:
                self.excess = f"over {SECONDS} seconds"
            elif sum(_memory_in(self._group)) > MEMORY:
                self.excess = f"over {MEMORY >> 20} MB of memory"
            elif self._disk_used() - self._used_before > 4 * DISK:
                self.excess = "too much of the disk"
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._group, signal.SIGKILL)

    def _disk_used(self) -> int:
        places = [self._disk, Path("/dev/shm")] if self._disk else []
        return sum(shutil.disk_usage(place).used for place in places if place.is_dir())


def _shown(path: str | Path) -> list[str]:
    """Bubblewrap's words to show a path for reading. A link costs less than a mount."""
    if Path(path).is_symlink():
        return ["--symlink", str(Path(path).readlink()), str(path)]
    return ["--ro-bind-try", str(path), str(path)]


def _memory_in(group: int) -> Iterator[int]:
    """The bytes that each process of a group holds."""
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_bytes().rpartition(b")")[2].split()
            if int(fields[2]) == group:
                yield int(fields[21]) * os.sysconf("SC_PAGE_SIZE")


def _scratch_of(word: str) -> Path | None:
    """The scratch folder in which a path lies."""
    top = tempfile.gettempdir()
    return Path(top, Path(word).relative_to(top).parts[0]) if word.startswith(f"{top}/") else None


def _remove_files_of(user: int) -> None:
    """A run must not leave word for the next one."""
    for path in (path for folder in _SHARED_FOLDERS for path in Path(folder).glob("*")):
        with contextlib.suppress(FileNotFoundError):
            if path.lstat().st_uid == user:
                subprocess.run(["rm", "-rf", "--one-file-system", "--", path], check=False)
