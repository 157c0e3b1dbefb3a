"""`explore`, as Python sees it. The page is in `browser/test_selection_widgets.py`."""

import pandas
import pytest
from matplotlib.figure import Figure

import testlab as tl


def picture(widget):
    return widget._repr_mimebundle_()[0]["text/html"]


def test_controls_start_at_the_defaults_and_a_change_calls_the_function_again():
    def describe(loud, word="b", times=2):
        return (word.upper() if loud else word) * times

    sliders = tl.explore(describe, word=["a", "b"], times=(1, 9), loud=False)
    assert sliders.result == "bb"
    sliders.controls["times"].value = 3
    sliders.controls["loud"].value = True
    assert sliders.result == "BBB"
    assert "times = 3" in picture(sliders)
    assert ">BBB<" in picture(sliders)


def test_a_slider_of_reals():
    sliders = tl.explore(lambda rate=0.1: 2 * rate, rate=(0.02, 0.5, 0.02))
    assert sliders.result == 0.2
    sliders.controls["rate"].value = 0.5
    assert sliders.result == 1


def test_figures_tables_and_text_are_shown_and_text_stays_text():
    def draw(n):
        axes = Figure().subplots()
        axes.set(xlabel="<x>", ylabel="y")
        return [axes, pandas.DataFrame({"<b>": ["<i>"]}), "<script>", {"<u>": n}]

    html = picture(tl.explore(draw, n=(1, 3)))
    assert 'alt="Plot: y against &lt;x&gt;"' in html
    for tag in ("b", "i", "script", "u"):
        assert f"&lt;{tag}&gt;" in html
        assert f"<{tag}>" not in html


def test_an_error_takes_the_place_of_a_stale_result():
    sliders = tl.explore(lambda n=1: f"{6 // n} each", n=(0, 3))
    sliders.controls["n"].value = 0
    assert sliders._panel.error.startswith("ZeroDivisionError")
    assert "6 each" not in picture(sliders)
    sliders.controls["n"].value = 2
    assert (sliders._panel.error, sliders.result) == ("", "3 each")


@pytest.mark.parametrize(
    ("function", "controls", "message"),
    [
        (3, {}, "a function first"),
        (lambda n: n, {}, "missing a required argument: 'n'"),
        (lambda n=1: n, {"m": (1, 2)}, "'m'"),
        (lambda n: n, {"n": (3, 1)}, r"n=\(3, 1\) makes no control"),
        (lambda n: n, {"n": ("a", "b")}, "makes no control"),
        (lambda n: n, {"n": []}, "makes no control"),
        (lambda n: n, {"n": None}, "makes no control"),
    ],
)
def test_bad_controls(function, controls, message):
    with pytest.raises(tl.LabError, match=message):
        tl.explore(function, **controls)
