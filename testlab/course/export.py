"""Run the course, and write it as pages that need neither a kernel nor the network."""

from collections.abc import Callable
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from testlab.course import files
from testlab.support.errors import LabError, SetupError
from testlab.support.system import Scratch, replacing
from testlab.views.reports import site as pages

CELL_SECONDS = 600


def export(target: Path, announce: Callable[[str], object]) -> Path:
    """Write a page for each lesson, and give the path of their index."""
    names = [path.stem for path in files.lessons()]
    _prepare(target, ["index", *names])
    notebooks = {}
    with Scratch() as folder:
        files.copy_course(folder)
        for name in names:
            announce(f"Running {name}")
            notebooks[name] = execute(folder / f"{name}.ipynb")
    for name, html in pages.site(notebooks).items():
        with replacing(target / name) as draft:
            draft.write_text(html, "utf-8")
    return target / "index.html"


def _prepare(target: Path, names: list[str]) -> None:
    """An earlier export may be replaced, but no other page."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        for path in (target / f"{name}.html" for name in names):
            if path.exists() and pages.MARK.encode() not in path.read_bytes():
                raise LabError(f"{path} is not from testlab. Move it, or choose another folder.")
    except OSError as error:
        raise LabError(f"Cannot export to {target}: {error.strerror}.") from None


def execute(path: Path) -> nbformat.NotebookNode:
    """A notebook with its outputs."""
    notebook: nbformat.NotebookNode = nbformat.read(path, 4)  # type: ignore[no-untyped-call]
    # With no folders to search, the only kernel is this Python's.
    specs = KernelSpecManager(kernel_dirs=[])
    kernel = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc", ip=f"{path.parent}/.k")
    client = NotebookClient(notebook, kernel, timeout=CELL_SECONDS, store_widget_state=False)
    try:
        client.execute(cwd=str(path.parent), cleanup_kc=True)
    except CellExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise SetupError(f"A cell of {path.name} failed. Try testlab doctor.\n{cause}") from None
    except (CellTimeoutError, DeadKernelError):
        raise SetupError(f"The kernel stopped or hung while it ran {path.name}.") from None
    return notebook
