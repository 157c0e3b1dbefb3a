"""Draw a kill matrix with matplotlib. Lengths are in inches."""

import io
import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from testlab.mutation.mutant import Mutant
from testlab.mutation.table import Cell, KillTable
from testlab.support.wording import clipped
from testlab.views.matrix.table import PAINTS

COLOURS = {letter: paint.fill for letter, paint in PAINTS.items()}
INK = "#1a1a1a"
DPI, SCREEN_DPI = 160, 108  # more dots than a notebook shows keep it sharp on a dense screen
CELL_WIDTH, CELL_HEIGHT = 0.34, 0.2
MAX_WIDTH, MAX_HEIGHT = 6.2, 6.0
LABEL = 0.145  # the least room for a line of small text
CHARACTER = 0.067  # the width of one, in the labels' font
HEADING = 0.3


class Picture(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot is in use."""

    def _png(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=self.dpi, facecolor="white")
        return png.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self._png(), {"width": round(self.get_figwidth() * SCREEN_DPI)}


def draw(matrix: KillTable[Any], dpi: int = DPI) -> Picture:
    groups: dict[str, Sequence[Mutant]] = {
        "live": matrix.live,
        "marked equivalent": [m for m in matrix.equivalent if m.id not in matrix.proofs],
        "proved equivalent": matrix.proved,
        "killed": matrix.killed,
    }
    panels = {
        name: sorted(group, key=lambda mutant: (mutant.file, mutant.line))
        for name, group in groups.items()
        if group
    }
    row_height = min(CELL_HEIGHT, MAX_HEIGHT / max(len(matrix), 1))
    # A handful of survivors keeps its full height, however many rows the others have.
    heights = [
        len(rows) * (CELL_HEIGHT if len(rows) <= 6 else row_height) for rows in panels.values()
    ]
    heights = [max(height, CELL_HEIGHT) for height in heights]
    row_labels = list(map(_row_labels, panels.values(), heights))
    width = min(MAX_WIDTH, CELL_WIDTH * max(len(matrix.columns), 1))
    column_labels = _column_labels(matrix.names, width)

    longest = max((len(text) for each in row_labels for text in each.values()), default=0)
    left = 0.6 + CHARACTER * longest
    slanted = max(map(len, column_labels.values()), default=0) > 4 or len(matrix.columns) > 18
    bottom = 0.95 + CHARACTER * (max(map(len, column_labels.values())) if slanted else 2)
    full_width = max(left + max(width, 1.7) + 0.25, 6.6)
    full_height = 0.6 + sum(heights) + HEADING * len(panels) + bottom
    figure = Picture(figsize=(full_width, full_height), dpi=dpi, facecolor="white")
    program = matrix.mutants.program
    subject = program.name if program.entry == "main" else program.entry
    title = f"{subject}\n{matrix.summary()}"
    figure.suptitle(title, y=1 - 0.1 / full_height, size=10, color=INK, parse_math=False)

    top, is_blended = full_height - 0.6, False
    for (name, rows), height, labels in zip(panels.items(), heights, row_labels, strict=True):
        top -= HEADING + height
        axes = figure.add_axes(
            (left / full_width, top / full_height, width / full_width, height / full_height)
        )
        is_blended |= _draw_cells(axes, [matrix.rows[row.id] for row in rows], width, height)
        heading = f"{name}: {len(rows):,}"
        axes.set_title(heading, loc="left", y=1, pad=4, size=9, weight="bold", color=INK)
        is_each_row = height / len(rows) >= LABEL
        texts = [text.ljust(longest * is_each_row) for text in labels.values()]
        axes.set_yticks(list(labels), texts, family="monospace", parse_math=False)
        axes.set_xticks([])
        axes.tick_params(labelsize=8, length=2, colors=INK)
    if panels:
        last = figure.axes[-1]
        texts = list(column_labels.values())
        last.set_xticks(list(column_labels), texts, family="monospace", parse_math=False)
        last.tick_params("x", labelrotation=90 * slanted)
        blended = " (each dot is the average colour of several cells)" * is_blended
        last.set_xlabel(f"{matrix.noun}{blended}", size=9, color=INK)
        middle = (top + full_height - 0.6 - HEADING) / 2 / full_height
        figure.supylabel("mutant", x=0.1 / full_width, y=middle, size=9, color=INK)
    _draw_legend(figure, matrix.legend)
    return figure


def _row_labels(rows: Sequence[Mutant], height: float) -> dict[float, str]:
    """Each row's change if there is room, else where the rows of each source line start."""
    step = height / len(rows)
    if step >= LABEL:
        return {i + 0.5: f"{clipped(m.id, 24):<10} {m.change(22)}" for i, m in enumerate(rows)}
    labels: dict[float, str] = {}
    several_files = rows[0].file != rows[-1].file
    start, free = 0, 0.0
    for (file, line), group in groupby(rows, lambda mutant: (mutant.file, mutant.line)):
        if start >= free:
            labels[start] = f"{clipped(file, 20)}:{line}" if several_files else f"line {line}"
            free = start + (LABEL if len(rows) < 600 else 2 * LABEL) / step
        start += len(list(group))
    return labels


def _column_labels(names: Sequence[str], width: float) -> dict[float, str]:
    step = 1 if len(names) * LABEL <= width else math.ceil(len(names) / 16)
    return {index + 0.5: clipped(names[index], 20) for index in range(0, len(names), step)}


def _draw_cells(axes: Axes, rows: Sequence[str], width: float, height: float) -> bool:
    """Fill the panel, and say whether cells had to share a dot."""
    count, tests = len(rows), len(rows[0])
    axes.set(xlim=(0, max(tests, 1)), ylim=(count, 0), facecolor="white")
    axes.grid(False)
    if not tests:
        return False
    letters = numpy.frombuffer("".join(rows).encode(), numpy.uint8).reshape(count, tests)
    # Rounding down leaves at least a pixel for every dot, so that none is dropped.
    dpi = axes.figure.dpi
    image = blend(letters, int(height * dpi) - 1, int(width * dpi) - 1)
    axes.imshow(image, extent=(0, tests, count, 0), aspect="auto", interpolation="nearest")
    if width / tests >= LABEL:
        axes.vlines(range(1, tests), 0, count, color="#b0b0b0", linewidth=0.4)
    if height / count >= LABEL:
        axes.hlines(range(1, count), 0, tests, color="#b0b0b0", linewidth=0.4)
        if width / tests >= LABEL:
            _draw_letters(axes, letters)
    return image.shape[:2] != letters.shape


def blend(letters: NDArray[numpy.uint8], height: int, width: int) -> NDArray[numpy.uint8]:
    """An RGB image of at most this size, in which every cell counts towards one dot.

    Showing every nth cell instead would hide rare kills and invent stripes.
    """
    rows, columns = (
        numpy.linspace(0, size, min(size, most) + 1).astype(int)
        for size, most in zip(letters.shape, (height, width), strict=True)
    )
    colours = numpy.array([to_rgb(colour) for colour in COLOURS.values()])
    counts = numpy.empty((len(rows) - 1, len(columns) - 1, len(COLOURS)))
    kinds = numpy.frombuffer("".join(COLOURS).encode(), numpy.uint8)[:, None, None]
    for index in range(len(counts)):
        band = (letters[rows[index] : rows[index + 1]] == kinds).sum(axis=1, dtype=numpy.int32)
        counts[index] = numpy.add.reduceat(band, columns[:-1], axis=1).T
    areas = numpy.outer(numpy.diff(rows), numpy.diff(columns))
    image: NDArray[numpy.float64] = counts @ colours / areas[..., None]
    return (image * 255).round().astype(numpy.uint8)


def _draw_letters(axes: Axes, letters: NDArray[numpy.uint8]) -> None:
    """One collection for each letter, since a Text for each cell is slow."""
    for letter in Cell:
        glyph = TextPath((0, 0), letter, size=8 if letter.isalpha() else 13)
        centre = glyph.get_extents().get_points().mean(axis=0)
        marks = PathCollection(
            [glyph.transformed(Affine2D().translate(*-centre))],
            sizes=[1],
            offsets=numpy.argwhere(letters == ord(letter))[:, ::-1] + 0.5,
            offset_transform=axes.transData,
            transform=Affine2D(),
            facecolor=PAINTS[letter].ink,
            linewidth=0,
            label=letter,
        )
        axes.add_collection(marks, autolim=False)


def _draw_legend(figure: Figure, legend: Mapping[Cell, str]) -> None:
    """A line for the cells that survive, and one for those that kill."""
    for is_kill, height in ((False, 0.2), (True, 0.0)):
        handles = [
            Patch(facecolor=COLOURS[letter], edgecolor="#707070", label=f"{letter}  {meaning}")
            for letter, meaning in legend.items()
            if letter.is_kill == is_kill
        ]
        figure.legend(
            handles=handles,
            loc="lower center",
            bbox_to_anchor=(0.5, height / figure.get_figheight()),
            ncols=len(handles),
            fontsize=8,
            labelcolor=INK,
            frameon=False,
            handlelength=1.2,
            handletextpad=0.5,
            columnspacing=1.4,
        )
