"""Where the course's notebooks and subjects are."""

from pathlib import Path

# A wheel carries them inside the package, in `course`. A checkout keeps them at its root.
_PACKAGE = Path(__file__).resolve().parents[1]
_HOME = _PACKAGE / "course" if (_PACKAGE / "course" / "data").is_dir() else _PACKAGE.parent

DATA = _HOME / "data"
NOTEBOOKS = _HOME / "notebooks"
