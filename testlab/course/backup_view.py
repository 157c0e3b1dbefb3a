"""The widget that downloads and restores a student's work."""

import os
from pathlib import Path
from typing import Any

import traitlets

from testlab.course import archive
from testlab.support.errors import LabError
from testlab.views.common import boxes
from testlab.views.common.assets import script, themed_styles
from testlab.views.common.widget import View

PIECE = 1_000_000  # bytes; Jupyter drops the connection on a message of more than 10 MiB


class BackupView(View):
    """The page asks and Python answers, so a zip travels one piece at a time."""

    _esm = script("course/backup.js")
    _css = themed_styles("course/backup.css")
    _piece = traitlets.Int(PIECE).tag(sync=True)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._outgoing = b""
        self._incoming = bytearray()
        self.on_msg(self._answer)

    def _answer(self, _: object, request: dict[str, Any], buffers: list[memoryview]) -> None:
        reply, pieces = {}, []
        with self.reporting():
            match request["do"]:
                case "pack":
                    reply = self._pack()
                case "get":
                    pieces = [self._outgoing[request["start"] : request["start"] + PIECE]]
                case "put":
                    archive.check_size(request["size"])
                    self._incoming[request["start"] :] = buffers[0]
                case "restore":
                    reply = self._restore(request["size"], request["open"])
        self.send({"id": request["id"], "failed": bool(self.error), **reply}, pieces)

    def _pack(self) -> dict[str, Any]:
        if not self._folder.is_dir():
            raise LabError(f"The folder {self._folder} has gone. Run this cell again.")
        self._outgoing, saved, left_out = archive.pack(self._folder)
        return {"size": len(self._outgoing), "saved": [*saved.items()], "leftOut": left_out}

    def _restore(self, size: int, open_names: list[str]) -> dict[str, Any]:
        data, self._incoming = bytes(self._incoming[:size]), bytearray()
        this_notebook = Path(os.environ.get("JPY_SESSION_NAME", "")).name
        return {"files": archive.restore(self._folder, data, [*open_names, this_notebook])}

    def picture(self) -> dict[str, Any]:
        text = "In a running notebook, two buttons here download your work and restore it."
        return {"text/html": boxes.verdict("Backup", text, "waiting")}
