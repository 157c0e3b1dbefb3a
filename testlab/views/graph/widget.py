"""The widget that shows a control-flow graph beside its source."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import traitlets
from traitlets import observe, validate

from testlab.c.source import printable
from testlab.flow.breakpoints import breakpoints
from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix
from testlab.programs.graphs import Graph
from testlab.programs.trace import Trace, coverage, trace_test
from testlab.suites.suite import Suite, Test
from testlab.support.errors import LabError, unknown
from testlab.support.system import replacing
from testlab.views.common.widget import View, script, styles
from testlab.views.graph import source
from testlab.views.graph.arguments import as_typed, typed_test
from testlab.views.graph.dot import to_dot
from testlab.views.graph.layout import lay_out
from testlab.views.graph.marks import Layer
from testlab.views.graph.overlays import OVERLAYS, Scene, variables
from testlab.views.graph.svg import standalone_svg, swatch, widget_svg
from testlab.views.graph.walks import Comparison, Walk

MAX_TESTS = 2000  # in the chooser


class GraphView(View):
    """Python draws everything. The page only shows it, and reports clicks and keys."""

    _esm = script("graph/graph.js")
    _css = styles("common/code.css", "graph/source.css", "graph/graph.css")

    function = traitlets.Unicode().tag(sync=True)
    blocks = traitlets.Bool().tag(sync=True)
    overlay = traitlets.Unicode("none").tag(sync=True)
    variable = traitlets.Unicode().tag(sync=True)  # of the def-use overlay
    selected_lines = traitlets.List(traitlets.Int()).tag(sync=True)
    step = traitlets.Int().tag(sync=True)
    trace: Any = traitlets.Any(None, allow_none=True)

    _selected = traitlets.List(traitlets.Int()).tag(sync=True)  # the numbers of nodes
    _choices = traitlets.Dict().tag(sync=True)
    _tests = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _source = traitlets.Dict().tag(sync=True)
    _drawing = traitlets.Dict().tag(sync=True)
    _route = traitlets.Dict().tag(sync=True)  # about the whole walk; empty without one
    _moment = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        graph: Graph,
        *,
        tests: Any = None,
        matrix: KillMatrix | None = None,
        overlay: str = "none",
        blocks: bool = False,
        trace: Trace | None = None,
    ) -> None:
        super().__init__()
        self._program = program = graph.program
        self._lay_out, self._listing = cache(lay_out), cache(source.listing)
        self._walk: Walk | None = None
        self._layer = Layer()
        self._breakpoints = breakpoints(program.graphs, program.entry)
        # A view that holds this one may add marks, and hear of each click on a node or an outcome.
        self._own_marks: Callable[[FlowGraph], Layer] = lambda flow: Layer()
        self._on_press: Callable[[FlowNode | Edge], None] = lambda part: None
        if matrix is not None and not isinstance(matrix, KillMatrix):
            raise LabError(f"matrix must be a KillMatrix, not {type(matrix).__name__}.")
        if tests is None:
            tests = matrix.suite if matrix is not None else program.tests_file or []
        self.overlay, self.blocks = str(overlay), bool(blocks)
        self._set_suite(program.suite(tests), matrix)
        self.function = graph.function
        self.trace = trace
        self.function = graph.function
        self.on_msg(self._receive)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the graph as it is shown, with its overlay and path, as .svg or .dot."""
        file = Path(path).expanduser()
        if (form := file.suffix.lower()) not in (".svg", ".dot", ".gv"):
            raise LabError(f"Cannot save a graph as {file.name!r}. End the name in .svg or .dot.")
        with replacing(file) as draft:
            draft.write_text(self._export(form), "utf-8")

    def _export(self, form: str) -> str:
        if form != ".svg":
            return to_dot(self._flow, self.blocks, self._layer)
        walk = self._walk
        captions = [f"Test {_summary(walk.test)}", walk.caption] if walk else []
        return standalone_svg(self._lay_out(self._flow, self.blocks), self._layer, captions)

    def _picture(self) -> dict[str, Any]:
        return {"image/svg+xml": self._export(".svg")}

    @property
    def _flow(self) -> FlowGraph:
        return self._program.graphs[self.function]

    @property
    def _nodes(self) -> list[FlowNode]:
        return [node for node in self._flow.nodes if node.number in self._selected]

    def _set_suite(self, suite: Suite, matrix: KillMatrix | None) -> None:
        """Give the tests to choose from, and what the coverage and mutants overlays show."""
        if matrix is not None and matrix.mutants.program is not self._program:
            raise LabError("This matrix is of another program, or of another load of it.")
        self._suite, self._matrix = suite, matrix
        self._coverage = cache(partial(coverage, self._program, suite))
        self._tests = [_summary(test)[:80] for test in suite[:MAX_TESTS]]
        self._draw()

    def _select(self, nodes: list[FlowNode]) -> None:
        self._selected = [node.number for node in nodes]
        self.selected_lines = source.lines_of(self._flow, self._nodes)

    def _compare(self, explanation: Explanation | None) -> None:
        """Show the original's path and the mutant's together. None clears them."""
        with self.hold_sync():
            if explanation:
                self.trace = None
                self._follow(Comparison(explanation))
                self.function = explanation.mutant.function or self.function
            elif isinstance(self._walk, Comparison):
                self._follow(None)

    @validate("function", "overlay", "variable")
    def _check_name(self, proposal: Any) -> Any:
        what, name = proposal.trait.name, proposal.value
        choices = list(OVERLAYS if what == "overlay" else self._program.graphs)
        if what == "variable":
            choices = variables(self._flow) or [""]
        if name not in choices:
            raise LabError(unknown(what, name, choices))
        return name

    @validate("trace")
    def _check_trace(self, proposal: Any) -> Any:
        trace = proposal.value
        if trace is not None and not (isinstance(trace, Trace) and trace.program is self._program):
            raise LabError("trace must be None, or what testlab.trace gives for this program.")
        return trace

    @validate("step")
    def _clamp_step(self, proposal: Any) -> int:
        length = len(self._walk.moments) if self._walk else 0
        step: int = proposal.value
        return max(0, min(step + length * (step < 0), length - 1))

    @observe("function")
    def _open_function(self, change: Any) -> None:
        flow, interface = self._flow, self._program.interface
        names, lines = variables(flow), source.extent(flow)
        last = self._program.graphs.get(change.old, flow)
        with self.hold_sync(), self.hold_trait_notifications():
            if source.file_of(last) is not source.file_of(flow):
                self.selected_lines = []
            self._selected = [n.number for n in source.nodes_on(flow, self.selected_lines)]
            if self.variable not in names:
                self.variable = names[0] if names else ""
            self._source = self._listing(flow)
            self._choices = {
                "functions": [[n, source.file_of(f).name] for n, f in self._program.graphs.items()],
                "overlays": [*OVERLAYS],
                "variables": names,
                "lines": [lines.start, lines.stop - 1],
                "size": len(flow.nodes),
                "entry": interface.entry,
                "parameters": [*interface.parameters],
            }
        self._draw()

    @observe("selected_lines")
    def _select_nodes(self, _: Any) -> None:
        """Lines of another function in the file open that function."""
        lines = self.selected_lines
        if lines == source.lines_of(self._flow, self._nodes):
            return
        with self.hold_sync():
            for flow in (self._flow, *self._program.graphs.values()):
                is_here = source.file_of(flow) is source.file_of(self._flow)
                if is_here and any(line in source.extent(flow) for line in lines):
                    self.function = flow.function.name
                    break
            self._selected = [node.number for node in source.nodes_on(self._flow, lines)]

    @observe("trace")
    def _show_trace(self, _: Any) -> None:
        self._follow(None if self.trace is None else Walk(self.trace))

    def _follow(self, walk: Walk | None) -> None:
        self._walk = walk
        with self.hold_sync():
            self._route = self._describe(walk) if walk else {}
            self.step = walk.start if walk else 0
            self._show_step(None)
            self._draw()

    def _describe(self, walk: Walk) -> dict[str, Any]:
        test, listed = walk.test, self._suite[:MAX_TESTS]
        return {
            "length": len(walk.moments),
            "caption": walk.caption,
            "landmarks": [*walk.landmarks.items()],
            "isComparison": isinstance(walk, Comparison),
            "typed": as_typed(self._program.interface, test),
            "test": listed.index(test) if test in listed else "",
        }

    @observe("step")
    def _show_step(self, _: Any) -> None:
        with self.hold_sync():
            if self._walk and self._walk.moments:
                self.function = self._walk.leader(self.step).function
                self._moment = self._walk.state(self.step) | {"function": self.function}
            else:
                self._moment = {}

    @observe("blocks", "overlay", "variable", "_selected")
    def _draw(self, _: Any = None) -> None:
        if not self.function:
            return
        flow, layer = self._flow, Layer()
        measures = self._suite, self._matrix, self._coverage
        scene = Scene(flow, self._nodes, self.variable, *measures, self._breakpoints.values())
        with self._reporting():
            layer = OVERLAYS[self.overlay](scene)
        layer += self._own_marks(flow)
        self._layer = layer = self._walk.layer(flow) + layer if self._walk else layer
        self._drawing = {
            "function": self.function,
            "blocks": self.blocks,
            "svg": widget_svg(self._lay_out(flow, self.blocks), layer),
            "legend": [[swatch(style), style.meaning] for style in layer.legend],
            "summary": layer.summary,
            "notes": [*layer.notes.items()],
            "shades": [*layer.shades.items()],
        }

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        with self.hold_sync(), self._reporting():
            match message:
                case {"select": list(numbers)}:
                    self._select([node for node in self._flow.nodes if node.number in numbers])
                case {"press": {"node": int(number)}} if number < len(self._flow.nodes):
                    self._on_press(self._flow.nodes[number])
                case {"press": {"edge": int(number)}} if number < len(self._flow.edges):
                    self._on_press(self._flow.edges[number])
                case {"arguments": str(arguments), "stdin": str(stdin)}:
                    test = typed_test(self._program.interface, arguments, stdin)
                    (test,) = self._program.gatherer().complete([test])
                    self.trace = trace_test(self._program, test)
                case {"test": int(index)} if index < len(self._suite):
                    self.trace = trace_test(self._program, self._suite[index])
                case {"clear": True}:
                    self.trace = None
                    self._compare(None)
                case {"export": str(form)}:
                    name = f"{self.function}{form}"
                    self.send({"name": name, "text": self._export(form), "for": message["for"]})


def _summary(test: Test) -> str:
    return printable(repr(test).removeprefix("<Test ").removesuffix(">"))
