"""Time the kill-matrix widget at 5,000 × 1,600, in real JupyterLab in Chromium.

    python benchmarks/matrix_view.py

The cells are those of `collision_alert`, with some rows repeated to make up the number.
"""

import statistics
import sys
import time
from pathlib import Path

from testlab.support.system import Scratch, cores

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "browser"))
from lab import Lab, chromium, server

SET_UP = """
from dataclasses import replace
from itertools import cycle
from timeit import timeit
import testlab as tl
from testlab.views.matrix.widget import MatrixView

real = tl.run(tl.mutate(tl.load("collision_alert")))
pairs = list(zip(range(5000), cycle(real.mutants)))
mutants = tl.Mutants(real.mutants.program, (replace(m, id=f"M-{n}") for n, m in pairs))
matrix = tl.KillMatrix(mutants, real.suite, {f"M-{n}": real.rows[m.id] for n, m in pairs})
MatrixView(matrix[:1, :1])
"""
# Each gives milliseconds. A frame cannot be shorter than the screen's, which is about 17.
SCROLL = """async (grid) => {
    const frame = () => new Promise(requestAnimationFrame), times = [];
    for (let step = 0, last = await frame(); step < 120; step++) {
        grid.scrollTo((step % 40) * 37, step * 53);
        const now = await frame();
        times.push(now - last);
        last = now;
    }
    return times;
}"""
SWITCH = """async (grid) => {
    const press = (key) => grid.dispatchEvent(new KeyboardEvent("keydown", { key })), times = [];
    for (let step = 0; step < 20; step++) {
        press("ArrowRight");
        await new Promise(requestAnimationFrame);
        const start = performance.now();
        press(" ");
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        times.push(performance.now() - start);
    }
    return times;
}"""


def show(label: str, times: list[float]) -> None:
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{label:<34}median {statistics.median(times):3.0f} ms, 95th percentile {slow:3.0f} ms")


def main() -> None:
    with Scratch() as home, server(home) as address, chromium() as browser:
        lab = Lab(browser, address, home / "work")
        lab.run(SET_UP).get_by_text("1 mutant:").wait_for()
        print(f"{lab.value('matrix.summary()')}, on {cores()} cores")
        start = time.perf_counter()
        output = lab.run("view = MatrixView(matrix)\nview")
        output.get_by_text("5,000 mutants:").wait_for()
        print(f"{'first draw, from running the cell':<34}{time.perf_counter() - start:.2f} s")
        picture = lab.value("timeit(view.picture, number=1)")
        print(f"{'  of which the static picture':<34}{picture:.2f} s")

        grid, zoom = output.get_by_role("application"), output.get_by_label("zoom")
        grid.scroll_into_view_if_needed()
        for name, level in {"usual zoom": 4, "smallest letters": 3, "smallest cells": 1}.items():
            zoom.fill(str(level))
            show(f"scroll a frame, {name}", grid.evaluate(SCROLL))
        for name, level in {"usual zoom": 4, "overview": 0}.items():
            zoom.fill(str(level))
            show(f"switch a test off, {name}", grid.evaluate(SWITCH))
        lab.until("len(view.tests_off)", 40)
        lab.close()


if __name__ == "__main__":
    main()
