"""Effectiveness against an oracle's size: for one ranking, and for the four ways to choose."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from testlab.oracle.comparison import METHODS, OracleComparison
from testlab.oracle.ranking import Ranking
from testlab.views.common.figures import BLUE, DPI, INK, ORANGE, Picture
from testlab.views.common.wording import short_line

_STYLES = (("#767676", ":"), (ORANGE, "--"), (BLUE, "-"), (INK, "-."))


def curve(ranking: Ranking, picked: Sequence[str] | None = None) -> Picture:
    """Greedy beside the order of plain kill counts, with a mark for the chosen oracle."""
    figure = Picture((4.4, 2.6) if picked is not None else (6, 3.4), DPI, layout="constrained")
    axes, total = figure.subplots(), len(ranking.mutants)
    by_count = ranking.killed_by_first(ranking.counts)
    axes.plot(ranking.curve, color=BLUE, label="greedy")
    shares = [killed / total for killed in by_count]
    axes.plot(shares, "--", color=ORANGE, label="by kill count")
    marks = {"the outputs": ranking.outputs}
    marks |= {"chosen": ranking.chosen} if picked is None else {"picked": tuple(picked)}
    for (label, names), marker in zip(marks.items(), "xo", strict=True):
        point = len(names), ranking.effectiveness(names)
        axes.plot(*point, marker, color=INK, fillstyle="none", markersize=8, label=label)
    _label(axes)
    axes.legend(fontsize=8, loc="lower right", frameon=False)
    return figure


def curves(comparison: OracleComparison) -> Picture:
    """A panel for each kind of suite. A band holds all the suites, and a line is their mean."""
    groups = list(comparison.trials.groupby("criterion", sort=False))
    figure = Picture((8.6, 3.8), DPI, layout="constrained")
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for (criterion, trials), axes in zip(groups, panels, strict=True):
        for method, (colour, line) in zip(METHODS, _STYLES, strict=True):
            own = trials[trials["method"] == method].groupby("size")["effectiveness"]
            mean = own.mean()
            axes.fill_between(mean.index, own.min(), own.max(), color=colour, alpha=0.13, lw=0)
            axes.plot(mean, line, color=colour, label=method)
        axes.axvline(comparison.outputs, color="#999", linewidth=0.7, label="number of outputs")
        axes.set_title(short_line(f"{criterion} suites"), fontsize=9, parse_math=False)
        _label(axes)
        axes.label_outer()
    figure.suptitle(short_line(comparison.summary(), 100), fontsize=9, parse_math=False)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5, fontsize=8, frameon=False)
    return figure


def _label(axes: Axes) -> None:
    axes.set_xlabel("variables checked", fontsize=9)
    axes.set_ylabel("mutants killed", fontsize=9)
    axes.set_ylim(0, 1.04)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelsize=8)
