"""A compiler's complaint, made short enough for a notebook."""

import re

MAX_ERRORS = 3  # later ones mostly follow from the first
_NOISE = re.compile(
    r": In function|At top level|each undeclared identifier|errors? generated|^In file included"
)


def first_errors(complaint: str) -> str:
    """The first errors, each with its line and caret."""
    kept, errors = [], 0
    for line in complaint.splitlines():
        if re.match(r"\S+:\d+:\d+: (fatal )?error: ", line):
            errors += 1
        if errors > MAX_ERRORS:
            kept.append("More errors follow. Mend these first.")
            break
        if not _NOISE.search(line):
            kept.append(line)
    return "\n".join(kept)
