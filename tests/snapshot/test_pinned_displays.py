"""How each kind of value shows in IPython: its MIME types, its widget, and its words.

Markup is left out, so a view may change its looks. Each test runs this file as a script, because an
IPython shell would change the process for the tests that follow.
"""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest

WIDGET = "application/vnd.jupyter.widget-view+json"

# Each entry is a notebook. A line binds a name, and its value is then shown.
NOTEBOOKS = {
    "programs": """
        program = tl.load("gcd")
        suite = program.suite()[:3]
        test = suite[0]
        result = program.run(12, 18)
        graph = tl.graph(program)
        trace = tl.trace(program, 12, 18)
        step = trace[1]
    """,
    "mutation": """
        mutants = tl.mutate(tl.load("middle"), "ROR")
        mutant = mutants[0]
        matrix = tl.run(mutants, mutants.program.suite()[:6])
        explanation = matrix.explain(matrix.killed[0])
        survivor = matrix.explain(matrix.live[0])
        listing = tl.metamutant(mutants[:2])
        subsumption = tl.subsumption(matrix)
        experiment = tl.experiment(matrix, 0.2, seeds=2)
        workbench = tl.workbench(matrix)
        sliders = tl.explore(lambda size=2: str(size), size=(1, 3))
    """,
    "generation": """
        breakpoints = tl.breakpoints(tl.load("three_way"))
        tree = breakpoints.trees[0]
        goals = tl.measure(tl.load("three_way"), "mcdc")
        goal = next(goal for goal in goals if goal.table)
        truth_table = goal.table
        proof = tl.check(tl.load("three_way"), "G(exit -> {result <= 50})")
        violation = tl.check(tl.load("three_way"), "G !b2")
        builder = tl.ltl(tl.load("three_way"), "F b2")
    """,
    "metamorphic": """
        faulty = tl.faults(tl.load("triangle_area"))[3:4]
        paths = tl.paths(faulty.program, faulty.program.suite())
        path = paths[0]
        groups = tl.group(paths)
        group = groups[0]
        search = tl.search(groups, trials=1, population=20, generations=5)
        findings = tl.check_relations(faulty[0])
        finding = next(finding for finding in findings.values() if finding.violated)
        pair = finding.counterexample
        relation = pair.relation
        localisation = tl.localise(findings)
        relation_matrix = tl.run_relations(faulty)
        zones = relation_matrix.zone_map("R14", a=range(1, 6), c=range(1, 6), b="a")
    """,
    "oracles": """
        ranking = tl.rank(tl.mutate(tl.load("gcd"), "ROR"))
        comparison = tl.compare_oracles(ranking.mutants, {"mine": [ranking.suite]})
    """,
    "course": """
        analysis = tl.analyse(tl.load("middle"), tl.load("middle").suite(), operators="SDL")
        stage = analysis.stages["mutation"]
        backup = tl.backup(".")
    """,
}


class Words(HTMLParser):
    """The words that a reader of a page sees, but for those in drawings."""

    UNSEEN = ("style", "script", "svg")

    def __init__(self, page):
        super().__init__()
        self.words, self.unseen_depth = [], 0
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, _):
        self.unseen_depth += tag in self.UNSEEN

    def handle_endtag(self, tag):
        self.unseen_depth -= tag in self.UNSEEN

    def handle_data(self, data):
        if not self.unseen_depth:
            self.words += re.findall(r"\w+|\S", data)


def show_all(notebook):
    """For each value of a notebook, what IPython would send to the browser."""
    from IPython import InteractiveShell
    from ipywidgets import widget_serialization

    shell = InteractiveShell.instance()
    shell.ex("import testlab as tl")
    bundles = {}
    for line in NOTEBOOKS[notebook].strip().splitlines():
        shell.ex(line.strip())
        name = line.split()[0]
        bundle, _ = shell.display_formatter.format(shell.user_ns[name])
        if WIDGET in bundle:
            reference = "IPY_MODEL_" + bundle[WIDGET]["model_id"]
            bundle[WIDGET] = type(widget_serialization["from_json"](reference, None)).__name__
        bundles[name] = bundle
    return bundles


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_display(notebook, pin, tmp_path):
    command = [sys.executable, __file__, notebook]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    texts = {}
    for name, bundle in json.loads(done.stdout).items():
        kinds = [f"widget {bundle[kind]}" if kind == WIDGET else kind for kind in sorted(bundle)]
        texts[name] = ", ".join(kinds)
        texts[f"{name} as text"] = bundle["text/plain"]
        if "text/html" in bundle:
            words = " ".join(Words(bundle["text/html"]).words)
            if name == "search":  # it shows how long it took
                words = re.sub(r"(\d+ , )?\d+ \. \d\b", "TIME", words)
            texts[f"{name} as a page"] = "\n".join(re.findall(r"\S.{0,98}(?= |$)|\S+", words))
    if notebook in ("generation", "course"):
        names = ("violation as", "analysis as", "stage as")
        solved = {label: texts.pop(label) for label in list(texts) if label.startswith(names)}
        pin(texts, solved)
    else:
        pin(texts)


if __name__ == "__main__":
    print(json.dumps(show_all(sys.argv[1]), default=repr))
