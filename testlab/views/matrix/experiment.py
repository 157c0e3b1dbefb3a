"""How an experiment shows itself: a table of means, and a plot of every trial."""

import math
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes

from testlab.mutation.studies.experiment import Experiment, percent
from testlab.views.common.figures import BLUE, DPI, INK, ORANGE, Picture
from testlab.views.common.templates import Template
from testlab.views.common.wording import short_line

MEASURES = {"score": "score", "dominator_score": "dominator score", "faults_found": "faults found"}
# For the strategy and for its rival: the columns' prefix, marker, colour, offset and legend.
SIDES = (
    ("", "o", BLUE, -0.18, "the strategy"),
    ("random_", "x", ORANGE, 0.18, "a random sample of the same size"),
)
_HTML = Template("views/matrix/experiment.html")


def experiment_html(experiment: Experiment) -> Markup:
    table = experiment.to_pandas()
    others = {key: (name, 2) for key, name in MEASURES.items() if key != "score" and key in table}
    strategies = table.to_dict("index")
    for row in strategies.values():
        if math.isnan(row["score_sd"]):  # there was only one trial
            row["score_sd"] = None
    return _HTML.experiment(experiment.summary(), strategies, others, experiment.notes(), percent)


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
        f"{short_line(group['strategy'].iloc[0])}\nsaves {group['saving'].mean():.0%}"
        for group in groups
    ]
    panels[0].set_yticks(range(len(groups)), labels, parse_math=False)
    panels[0].set(ylim=(len(groups) - 0.5, -0.5), ylabel="strategy")
    figure.suptitle(short_line(experiment.summary(), 100), fontsize=9, parse_math=False)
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
