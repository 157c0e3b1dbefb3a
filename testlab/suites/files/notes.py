"""Tell a column of notes, which is passed over, from a misspelt heading, which is refused."""

import difflib
import re
from collections.abc import Sequence

from testlab.suites.files.records import SuiteLayout

_NOTE = re.compile(
    r"(note|comment|remark|description|explanation|reason|rationale|purpose|why|todo)s?"
)
_OTHER_NAME = re.compile(  # what people write in place of one of our headings
    r"(exp|expect|expected|want|answer|result|return|out|output|stdout|stderr|error|exit|status"
    r"|input|stdin|arg|argv|argument|file)s?"
)


def columns(layout: SuiteLayout, header: Sequence[str]) -> set[int]:
    """The indices of the columns of notes."""
    found = {key for key in map(layout.key, header) if key}
    has_inputs = not layout.interface.is_main or not found.isdisjoint(layout.interface.parameters)
    is_complete = has_inputs and layout.expected in found
    return {
        index
        for index, heading in enumerate(header)
        if heading.strip() and not layout.key(heading) and _is_note(layout, heading, is_complete)
    }


def _is_note(layout: SuiteLayout, heading: str, is_complete: bool) -> bool:
    """While the table lacks its inputs or `expected`, any strange heading may be meant for them."""
    heading = heading.strip().casefold()
    words = re.findall(r"[^\W_]+", heading)
    variables = layout.variables
    names = [name.casefold() for name in (*variables.watched, *variables.unwatched)]
    if heading in names or re.fullmatch(r"\w+[.\[]\S+", heading):
        return False
    if any(map(_OTHER_NAME.fullmatch, words)):
        return False
    if any(map(_NOTE.fullmatch, words)):
        return True
    keys = [key.casefold() for key in layout.keys]
    parts = [part for name in names for part in re.findall(r"\w+", name)]
    is_near = difflib.get_close_matches(heading, [*keys, *names, *parts], cutoff=0.7)
    return is_complete and not is_near and set(words).isdisjoint(keys)
