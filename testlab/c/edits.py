"""A change to the user's own text, which leaves every other character as it was."""

from dataclasses import dataclass

from testlab.c.source import BYTE_ORDER_MARK, File, Span


@dataclass(frozen=True, slots=True)
class Edit:
    """New text for a span. `prelude` defines a function that the text calls.

    >>> file = File("sum.c", "a + b")
    >>> Edit(Span(file, 2, 3), "-").applied().text
    'a - b'
    """

    span: Span
    text: str
    prelude: str = ""

    def applied(self) -> File:
        """The changed file. A prelude comes first, and the lines keep their numbers."""
        file, start, end = self.span
        text = file.text[:start] + self.text + file.text[end:]
        if self.prelude:
            mark = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
            prelude = self.prelude
            if not file.name.lower().endswith(".c"):  # a header may be included twice
                prelude = f"#ifndef TESTLAB_PRELUDE\n#define TESTLAB_PRELUDE\n{prelude}\n#endif"
            text = f"{mark}{prelude}\n#line 1\n{text.removeprefix(mark)}"
        return File(file.name, text)
