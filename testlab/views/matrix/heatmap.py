"""Draw a table of what kills what with matplotlib. Lengths are in inches."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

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
from testlab.mutation.table import Cell
from testlab.support.wording import clipped
from testlab.views.common.figures import CHARACTER, DPI, INK, LABEL, Picture
from testlab.views.matrix.data import PAINTS, AnyTable

COLOURS = {cell: paint.fill for cell, paint in PAINTS.items()}
CELL_WIDTH, CELL_HEIGHT = 0.34, 0.2
MAX_WIDTH, MAX_HEIGHT = 6.2, 6.0
TITLE, HEADING = 0.6, 0.3  # the room above the figure, and above each block


class _StatusBlock(NamedTuple):
    """The rows that have one status."""

    status: str
    mutants: Sequence[Mutant]
    height: float
    labels: dict[float, str]


def draw(table: AnyTable, dpi: int = DPI) -> Picture:
    blocks = _blocks(table)
    width = min(MAX_WIDTH, CELL_WIDTH * max(len(table.columns), 1))
    column_labels = _column_labels(table.names, width)
    row_label_size = max((len(text) for b in blocks for text in b.labels.values()), default=0)
    column_label_size = max(map(len, column_labels.values()), default=0)
    is_turned = column_label_size > 4 or len(table.columns) > 18

    left = 0.6 + CHARACTER * row_label_size
    bottom = 0.95 + CHARACTER * (column_label_size if is_turned else 2)
    full_width = max(left + max(width, 1.7) + 0.25, 6.6)
    full_height = TITLE + sum(block.height for block in blocks) + HEADING * len(blocks) + bottom
    figure = Picture(figsize=(full_width, full_height), dpi=dpi, facecolor="white")
    figure.suptitle(_title(table), y=1 - 0.1 / full_height, size=10, color=INK, parse_math=False)

    top, is_blended = full_height - TITLE, False
    for block in blocks:
        top -= HEADING + block.height
        axes = figure.add_axes(
            (left / full_width, top / full_height, width / full_width, block.height / full_height)
        )
        rows = [table.rows[mutant.id] for mutant in block.mutants]
        is_blended |= _draw_cells(axes, rows, width, block.height)
        _label_rows(axes, block, row_label_size)
    if blocks:
        note = " (each dot is the average colour of several cells)" if is_blended else ""
        _label_columns(figure.axes[-1], column_labels, table.noun + note, is_turned)
        middle = (top + full_height - TITLE - HEADING) / 2 / full_height
        figure.supylabel("mutant", x=0.1 / full_width, y=middle, size=9, color=INK)
    _draw_legend(figure, table.legend)
    return figure


def _title(table: AnyTable) -> str:
    program = table.mutants.program
    subject = program.name if program.entry in ("main", "") else program.entry
    return f"{subject}\n{table.summary()}"


def _blocks(table: AnyTable) -> list[_StatusBlock]:
    by_status: dict[str, Sequence[Mutant]] = {
        "live": table.live,
        "marked equivalent": [m for m in table.equivalent if m.id not in table.proofs],
        "proved equivalent": table.proved,
        "killed": table.killed,
    }
    row_height = min(CELL_HEIGHT, MAX_HEIGHT / max(len(table), 1))
    blocks = []
    for status, mutants in by_status.items():
        if not mutants:
            continue
        rows = sorted(mutants, key=lambda mutant: (mutant.file, mutant.line))
        # A handful of survivors keeps its full height, however many rows the others have.
        height = max(len(rows) * (CELL_HEIGHT if len(rows) <= 6 else row_height), CELL_HEIGHT)
        blocks.append(_StatusBlock(status, rows, height, _row_labels(rows, height)))
    return blocks


def _label_rows(axes: Axes, block: _StatusBlock, label_size: int) -> None:
    heading = f"{block.status}: {len(block.mutants):,}"
    axes.set_title(heading, loc="left", y=1, pad=4, size=9, weight="bold", color=INK)
    texts = list(block.labels.values())
    if block.height / len(block.mutants) >= LABEL:  # every row has one, so line up their starts
        texts = [text.ljust(label_size) for text in texts]
    axes.set_yticks(list(block.labels), texts, family="monospace", parse_math=False)
    axes.set_xticks([])
    axes.tick_params(labelsize=8, length=2, colors=INK)


def _label_columns(axes: Axes, labels: dict[float, str], caption: str, is_turned: bool) -> None:
    axes.set_xticks(list(labels), list(labels.values()), family="monospace", parse_math=False)
    axes.tick_params("x", labelrotation=90 if is_turned else 0)
    axes.set_xlabel(caption, size=9, color=INK)


def _row_labels(rows: Sequence[Mutant], height: float) -> dict[float, str]:
    """Each row's change if there is room, else where the rows of each source line start."""
    step = height / len(rows)
    if step >= LABEL:
        return {
            index + 0.5: f"{clipped(mutant.id, 24):<10} {mutant.change(22)}"
            for index, mutant in enumerate(rows)
        }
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
    """Fill the block, and say whether cells had to share a dot."""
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
