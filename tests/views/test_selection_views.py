"""How experiments and subsumption show themselves."""

import io
import re

import pytest

import testlab as tl
from testlab.views import experiment_html, subsumption_html

NAME = "<i>$x^$</i>"  # as HTML or as mathematics, it would not come out whole


@pytest.fixture(scope="module")
def matrix():
    return tl.run(tl.mutate(tl.load("middle")))


def texts(figure):
    figure.savefig(io.BytesIO(), dpi=20)
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@pytest.mark.parametrize("seeds", [1, 6])
def test_the_table_shows_the_figures(matrix, seeds):
    result = tl.experiment(matrix, {NAME: 0.1}, seeds=seeds, faults=matrix[:5])
    html, row = experiment_html(result), result.to_pandas().iloc[0]
    keys = ["score", "score_min", "score_max", "random_score", "dominator_score"]
    keys += ["random_dominator_score", "faults_found", "random_faults_found"]
    assert re.findall(r">(\d+\.\d\d%)<", html) == [f"{row[key]:.2%}" for key in keys]
    assert (f"± {100 * row.score_sd:.2f}" in html) == (seeds > 1)
    assert "<i>" not in html
    assert "&lt;i&gt;" in html


def test_the_plot_has_a_mark_for_each_trial(matrix):
    result = tl.experiment(matrix, {NAME: 0.1}, seeds=6)
    figure = tl.plot(result)
    assert [axes.get_xlabel() for axes in figure.axes] == ["score", "dominator score"]
    for axes, key in zip(figure.axes, ["score", "dominator_score"], strict=True):
        marks = {line.get_marker(): list(line.get_xdata()) for line in axes.lines}
        assert marks["o"] == list(result.trials[key])
        assert marks["x"] == list(result.trials[f"random_{key}"])
    assert f"{NAME}\nsaves 90%" in texts(figure)


def test_a_small_graph_has_a_box_for_each_class_and_an_arrow_for_each_edge(matrix):
    found = tl.subsumption(matrix[matrix.mutants.where(operator="ROR")])
    graph, (axes,) = found.to_networkx(), tl.plot(found).axes
    places = {text.get_text().split()[0]: text.get_position() for text in axes.texts}
    assert places.keys() == set(graph)
    assert len(axes.patches) == len(graph) + len(graph.edges) > len(graph)
    assert all(places[a][0] < places[b][0] for a, b in graph.edges)


def test_a_large_graph_has_a_dot_for_each_class(matrix):
    found = tl.subsumption(matrix)
    table, (axes,) = found.to_pandas(), tl.plot(found).axes
    edges, others, _, dominators, _ = axes.collections
    assert len(edges.get_segments()) == len(found.to_networkx().edges)
    assert list(dominators.get_offsets()[:, 0]) == list(table.killers[table.is_dominator])
    assert list(others.get_offsets()[:, 0]) == list(table.killers[~table.is_dominator])


def test_the_programs_text_stays_text():
    program = tl.from_source(f'int f(int n) {{ return "{NAME}"[n] > 0; }}')
    found = tl.subsumption(tl.run(tl.mutate(program, "ROR"), [0]))
    assert any(NAME in text for text in texts(tl.plot(found)))
    html = subsumption_html(found)
    assert "<i>" not in html
    assert "&lt;i&gt;" in html
