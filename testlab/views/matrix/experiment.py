"""How an experiment shows itself: a table of means, and a plot of every trial."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from testlab.c.source import printable
from testlab.mutation.studies.experiment import Experiment, percent
from testlab.support.wording import clipped
from testlab.views.common.panel_markup import code, prose
from testlab.views.matrix.heatmap import DPI, INK, Picture

MEASURES = {"score": "score", "dominator_score": "dominator score", "faults_found": "faults found"}
# For the strategy and for its rival: the columns' prefix, marker, colour, offset and legend.
SIDES = (
    ("", "o", "#14579f", -0.18, "the strategy"),
    ("random_", "x", "#b86500", 0.18, "a random sample of the same size"),
)


def render(experiment: Experiment) -> str:
    table = experiment.to_pandas()
    others = [key for key in list(MEASURES)[1:] if key in table]
    groups = {"": 4, "score": 4} | {MEASURES[key]: 2 for key in others}
    heads = ["strategy", "mutants", "saving", "tests", "mean ± sd", "worst", "best", "random"]
    heads += ["mean", "random"] * len(others)
    top = "".join(f'<th colspan="{span}">{name}</th>' for name, span in groups.items())
    rows = (
        f"<tr><td>{'</td><td>'.join([code(str(name)), *_cells(row, others)])}</td></tr>"
        for name, row in table.to_dict("index").items()
    )
    notes = [
        "Columns headed `random` give the mean for a sample of the same size.",
        *experiment.notes(),
    ]
    return (
        f'<div class="tl-caption">{code(experiment.summary())}</div>'
        f'<div class="tl-figures" tabindex="0"><table><thead><tr>{top}</tr>'
        f"<tr><th>{'</th><th>'.join(heads)}</th></tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table></div>"
        f'<div class="tl-note">{" ".join(map(prose, notes))}</div>'
    )


def _cells(row: Mapping[Any, float], others: list[str]) -> list[str]:
    spread = "" if math.isnan(row["score_sd"]) else f" ± {100 * row['score_sd']:.2f}"
    return [
        f"{row['mutants']:,.0f}",
        f"{row['saving']:.1%}",
        f"{row['tests']:,.1f}",
        f"<b>{percent(row['score'])}</b>{spread}",
        *(percent(row[key]) for key in ("score_min", "score_max", "random_score")),
        *(percent(row[prefix + key]) for key in others for prefix in ("", "random_")),
    ]


def draw(experiment: Experiment) -> Picture:
    """A panel for each measure, with a mark for each seed and a bar at the mean."""
    trials = experiment.trials
    groups = [group for _, group in trials.groupby("strategy", sort=False)]
    keys = [key for key in MEASURES if key in trials]
    figure = Picture((8.6, 1.3 + 0.5 * len(groups)), DPI, layout="constrained")
    panels = figure.subplots(1, len(keys), sharey=True)
    for key, axes in zip(keys, panels, strict=True):
        for row, group in enumerate(groups):
            for prefix, marker, colour, offset, label in SIDES:
                style = {"marker": marker, "color": colour, "label": label}
                _strip(axes, list(group[prefix + key]), row + offset, style)
            axes.axhline(row + 0.5, color="#ddd", linewidth=0.6)
        axes.set_xlabel(MEASURES[key], fontsize=9)
        axes.tick_params(labelsize=8)
        axes.set_xlim(min(axes.get_xlim()[0], 0.98), 1 + max(1 - axes.get_xlim()[0], 0.02) / 25)
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    labels = [
        f"{plain(group['strategy'].iloc[0])}\nsaves {group['saving'].mean():.0%}"
        for group in groups
    ]
    panels[0].set_yticks(range(len(groups)), labels, parse_math=False)
    panels[0].set(ylim=(len(groups) - 0.5, -0.5), ylabel="strategy")
    figure.suptitle(plain(experiment.summary(), 100), fontsize=9, parse_math=False)
    handles = {line.get_label(): line for line in panels[0].get_legend_handles_labels()[0]}
    figure.legend(
        handles=list(handles.values()), loc="outside lower center", ncols=3, fontsize=8
    ).set_frame_on(False)
    return figure


def _strip(axes: Axes, shares: list[float], height: float, style: dict[str, Any]) -> None:
    # Trials with the same figure would hide each other on one line.
    heights = [height + (index % 5 - 2) * 0.035 for index in range(len(shares))]
    axes.plot(shares, heights, linestyle="", markersize=3.5, alpha=0.6, **style)
    mean = sum(shares) / len(shares)
    axes.plot(mean, height, "|", color=INK, markersize=12, markeredgewidth=1.6, label="mean")


def plain(text: str, width: int = 32) -> str:
    """The user's text as one short line."""
    return clipped(" ".join(printable(text).split()), width)
