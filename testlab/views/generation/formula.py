"""Build an LTL formula by clicking blocks or by typing, then check it or find a test for it."""

import re
from typing import Any

import ipywidgets
import traitlets

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.generation.coverage.trees import breakpoints
from testlab.generation.coverage.witnesses import witness
from testlab.generation.ltl.atoms import Atoms
from testlab.generation.ltl.check import check
from testlab.generation.ltl.formulas import Formula, parse
from testlab.generation.ltl.verdict import Verdict
from testlab.generation.search import finish
from testlab.generation.search.guessing import inputs_of
from testlab.programs.graphs import graph
from testlab.programs.program import Program
from testlab.programs.trace import trace_test
from testlab.suites.suite import Suite
from testlab.support.errors import LabError
from testlab.views.common import panel_markup as html
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured, script
from testlab.views.generation.verdict import card, show_run
from testlab.views.graph.breakpoints import Places
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.widget import GraphView

WANTED = Style("the witness, in order", "orange", "bold", "1")
INVITATION = (
    '<div class="tl-card tl-hint"><p>Click blocks in the order in which a run should pass them. '
    "A second click takes the last one back.</p><p><b>Find a test</b> seeks one run that "
    "satisfies the formula. <b>Check</b> asks whether every run does.</p></div>"
)
_ERROR = re.compile(r"(formula|assum\w+):1:(\d+): ")


class _Form(Panel):
    _esm = script("generation/formula.js")

    formula = traitlets.Unicode().tag(sync=True)
    assume = traitlets.Unicode().tag(sync=True)
    _caret = traitlets.Int(None, allow_none=True).tag(sync=True)
    _is_witness = traitlets.Bool().tag(sync=True)
    _is_working = traitlets.Bool().tag(sync=True)

    def _receive(self, request: dict[str, Any]) -> None:
        self.formula = request.get("formula", self.formula)
        self.assume = request.get("assume", self.assume)
        self._caret = request.get("caret", self._caret)
        super()._receive(request)
        if found := _ERROR.match(self._error):
            trait = "formula" if found[1] == "formula" else "assume"
            self.send({"trait": trait, "caret": int(found[2]) - 1, "focus": True})

    def insert(self, name: str) -> None:
        """Write a name where the caret was."""
        at = len(self.formula) if self._caret is None else self._caret
        before = self.formula[:at] + " " * self.formula[:at][-1:].isalnum() + name
        self.formula = before + " " * self.formula[at:][:1].isalnum() + self.formula[at:]
        self._caret = len(before)
        self.send({"trait": "formula", "caret": len(before)})


class FormulaBuilder(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """`testlab.ltl` opens one. Changing the formula or the assumption clears the verdict."""

    formula = traitlets.Unicode()
    assume = traitlets.Unicode()
    verdict = traitlets.Instance(Verdict, allow_none=True, read_only=True)

    def __init__(self, program: Program, formula: str = "") -> None:
        self._graph = GraphView(graph(program), tests=[], overlay="breakpoints")
        self._form = _Form(self._answer, verdict=INVITATION)
        super().__init__([self._form, self._graph])
        self._program, self._suite, self._is_trap = program, program.suite([]), False
        self._chain: list[str] | None = []
        self._graph._own_marks, self._graph._on_press = self._marks, self._press
        self._graph.observe(self._show_atoms, "function")
        self._show_atoms()
        for name in ("formula", "assume"):
            traitlets.link((self, name), (self._form, name))
        self.formula, self.assume = formula, program.assumption

    @property
    def suite(self) -> Suite:
        """The tests found so far: each counterexample that ends normally, with its result."""
        return self._suite

    def check(self) -> Verdict:
        """Prove the formula for every run, or find a counterexample."""
        return self._check(is_trap=False)

    def find_test(self) -> Verdict:
        """Check the trap, which is the negated formula. Its counterexample is a test."""
        return self._check(is_trap=True)

    def _check(self, *, is_trap: bool) -> Verdict:
        if not self.formula.strip():
            raise LabError("There is no formula. Click a block of the graph, or type one.")
        parsed = parse(self.formula)
        Atoms(self._program, parsed)  # so that an error points into the formula as it was typed
        formula = str(Formula("!", (parsed,))) if is_trap else self.formula
        self._form._is_working = True
        try:
            verdict = check(self._program, formula, assume=self.assume)
        finally:
            self._form._is_working = False
        self._keep(verdict)
        self._show(verdict, is_trap=is_trap)
        return verdict

    def _keep(self, verdict: Verdict) -> None:
        test, trace = verdict.test, verdict.trace
        if not (test and trace is not None and trace.result.is_normal):
            return
        if inputs_of(test) not in map(inputs_of, self._suite):
            self._suite = finish.extended(self._program, self._suite, [test])
            self._form.show(suite=html.suite(self._suite))
            self._graph._set_suite(self._suite, None)

    def _show(self, verdict: Verdict | None, *, is_trap: bool = False) -> None:
        self._is_trap = is_trap
        self._form.show(verdict=INVITATION if verdict is None else card(verdict, is_trap=is_trap))
        self._form._picked = [f"point:{name}" for name in self._chain or ()]
        show_run(self._graph, verdict, is_trap=is_trap)
        self.set_trait("verdict", verdict)

    @traitlets.observe("formula", "assume")
    def _start_again(self, _: object) -> None:
        before, self._chain = self._chain, _chain_of(self.formula)
        if self.formula != self._form.formula:  # it was not typed
            self._form._caret = None
        self._form._error, self._form._is_witness = "", bool(self._chain)
        if self.verdict is not None or (before or []) != (self._chain or []):
            self._show(None)
            self._graph._draw()

    def _answer(self, kind: str, name: str) -> None:
        match kind, name:
            case "ask", "clear":
                self.formula = ""
            case "ask", _:
                self._check(is_trap=name == "find")
            case "point", _:
                self._add(name)
            case "run", _:
                self._show(self.verdict, is_trap=self._is_trap)
            case "test", _:
                self._form._picked = [*self._form._picked[: len(self._chain or ())], f"test:{name}"]
                self._graph.trace = trace_test(self._program, self._suite[name])

    def _press(self, part: FlowNode | Edge) -> None:
        flow = self._graph._flow
        if name := Places(flow, self._graph._breakpoints.values()).names.get(part):
            self._add(name)
        elif self._graph.function == self._program.entry and self._chain is None:
            self._form.insert("entry" if part is flow.entry else "exit")

    def _add(self, name: str) -> None:
        """To the end of a witness, or off it if it is there already; else at the caret."""
        if self._chain is None:
            self._form.insert(name)
            return
        chain = self._chain[:-1] if self._chain[-1:] == [name] else [*self._chain, name]
        self.formula = witness(chain) if chain else ""

    def _show_atoms(self, _: object = None) -> None:
        points = breakpoints(self._program, self._graph.function).points
        buttons = [
            html.button("write", "entry", title="the first state of a run"),
            *(
                html.button("point", n, "", p.description.replace("`", ""))
                for n, p in points.items()
            ),
            html.button("write", "exit", title="the last state of a run that ends normally"),
        ]
        self._form.show(atoms=f'<div class="tl-buttons" data-list="row">{"".join(buttons)}</div>')

    def _marks(self, flow: FlowGraph) -> Layer:
        places, chain = Places(flow, self._graph._breakpoints.values()).of, self._chain or ()
        wanted = ((places[name], n) for n, name in enumerate(chain, 1) if name in places)
        return Layer([Highlight(place, WANTED, instead=str(number)) for place, number in wanted])

    def _picture(self) -> dict[str, Any]:
        top = f"<p><b>Formula:</b> {html.code(self.formula or '(none yet)')}</p>"
        top += f"<p><b>Assume:</b> {html.code(self.assume)}</p>" * bool(self.assume)
        if self.verdict is not None:
            top += card(self.verdict, is_trap=self._is_trap, is_live=False)
        return {"text/html": html.static(top, self._graph._export(".svg"))}


def _chain_of(formula: str) -> list[str] | None:
    """The breakpoints of a witness, or None for any other formula.

    >>> _chain_of("F(entry & F(b2 & F exit))"), _chain_of(""), _chain_of("G !b2")
    (['b2'], [], None)
    """
    names, squeezed = re.findall(r"b\d+", formula), formula.replace(" ", "")
    return names if squeezed in ("", witness(names).replace(" ", "")) else None
