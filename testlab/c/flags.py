"""The compiler's flags that a user may give. Each value is checked, so none is another option."""

import re
from dataclasses import astuple, dataclass

from testlab.support.errors import LabError

_DEFINE = re.compile(r"[A-Za-z_]\w*(\([\w,. ]*\))?(=[^\0\r\n]*)?(?<!\\)", re.ASCII)
_LIBRARY = re.compile(r"\w[\w.+-]*", re.ASCII)
_STANDARD = re.compile(r"((c|gnu)(89|90|99|11|17|18|2x|23))?")


@dataclass(frozen=True)
class Flags:
    """`-I`, `-D`, `-L`, `-l` and `--std`. In a `Sources`, `include` names folders of the snapshot.

    >>> Flags(include=("include",), define=("SIZE=4",)).compiling
    ['-I./include', '-DSIZE=4']
    """

    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    library_folders: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    std: str = ""

    def __post_init__(self) -> None:
        for macro in self.define:
            if not _DEFINE.fullmatch(macro):
                raise LabError(f"-D takes NAME or NAME=VALUE on one line, and not {macro!r}.")
        for library in self.libraries:
            if not _LIBRARY.fullmatch(library):
                raise LabError(f"-l takes a library's name, such as m, and not {library!r}.")
        for folder in self.library_folders:
            if not folder.startswith("/"):
                raise LabError(f"The library folder {folder!r} is not a full path.")
        if not _STANDARD.fullmatch(self.std):
            raise LabError(f"--std takes a name such as c99, c11 or gnu17, and not {self.std!r}.")

    def __add__(self, other: "Flags") -> "Flags":
        """The flags of both. Where they disagree, the other's win."""
        lists = zip(astuple(self)[:-1], astuple(other)[:-1], strict=True)
        include, define, folders, libraries = (tuple(dict.fromkeys(a + b)) for a, b in lists)
        return Flags(include, define, folders, libraries, other.std or self.std)

    @property
    def standard(self) -> str:
        """`std`, by the name that older compilers know too."""
        return self.std.replace("23", "2x")

    @property
    def compiling(self) -> list[str]:
        arguments = [f"-I./{folder}" for folder in self.include]
        arguments += [f"-D{macro}" for macro in self.define]
        return [*arguments, f"-std={self.standard}"] if self.std else arguments

    @property
    def linking(self) -> list[str]:
        """A shared library is also found in its folder when the program runs. We have CS50's."""
        arguments = []
        for folder in self.library_folders:
            arguments += [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", folder]
        return arguments + [f"-l{library}" for library in self.libraries if library != "cs50"]
