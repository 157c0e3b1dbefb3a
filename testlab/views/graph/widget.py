"""The widget that shows a control-flow graph beside its source."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import traitlets
from markupsafe import Markup
from traitlets import observe, validate

from testlab.c.source import printable
from testlab.flow.breakpoints import breakpoints
from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix
from testlab.programs.graphs import Graph
from testlab.programs.trace import Trace, coverage, trace_test
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, unknown
from testlab.support.system import replacing
from testlab.views.common.assets import script, themed_styles
from testlab.views.common.widget import Bundle, View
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

    _esm = script("views/graph/graph.js")
    _css = themed_styles("views/common/code.css", "views/graph/source.css", "views/graph/graph.css")

    function = traitlets.Unicode().tag(sync=True)
    blocks = traitlets.Bool().tag(sync=True)
    overlay = traitlets.Unicode("none").tag(sync=True)
    variable = traitlets.Unicode().tag(sync=True)  # of the def-use overlay
    selected_lines = traitlets.List(traitlets.Int()).tag(sync=True)
    step = traitlets.Int().tag(sync=True)
    trace: Any = traitlets.Any(None, allow_none=True)

    selected_nodes = traitlets.List(traitlets.Int()).tag(sync=True)  # the numbers of nodes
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
        self.program = program = graph.program
        self._lay_out, self._listing = cache(lay_out), cache(source.listing)
        self._walk: Walk | None = None
        self._layer = Layer()
        self.breakpoints = breakpoints(program.graphs, program.entry)
        # A view that holds this one may add marks, and hear of each click on a node or an outcome.
        self.own_marks: Callable[[FlowGraph], Layer] = lambda flow: Layer()
        self.on_press: Callable[[FlowNode | Edge], None] = lambda part: None
        if matrix is not None and not isinstance(matrix, KillMatrix):
            raise LabError(f"matrix must be a KillMatrix, not {type(matrix).__name__}.")
        if tests is None:
            tests = matrix.suite if matrix is not None else program.tests_file or [*program.c_tests]
        self.overlay, self.blocks = str(overlay), bool(blocks)
        self.set_suite(program.suite(tests), matrix)
        self.function = graph.function
        self.trace = trace
        self.function = graph.function  # again, since a trace opens the function of its first step
        self.on_msg(self._receive)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the graph as it is shown, with its overlay and path, as .svg or .dot."""
        file = Path(path).expanduser()
        form = file.suffix.lower()
        if form not in (".svg", ".dot", ".gv"):
            raise LabError(f"Cannot save a graph as {file.name!r}. End the name in .svg or .dot.")
        with replacing(file) as draft:
            draft.write_text(self._export(form), "utf-8")

    def svg(self) -> Markup:
        """The graph as it is shown, in a form that needs no style sheet."""
        walk = self._walk
        captions = [f"Test {_summary(walk.test)}", walk.caption] if walk else []
        return standalone_svg(self._lay_out(self.flow, self.blocks), self._layer, captions)

    def _export(self, form: str) -> str:
        return self.svg() if form == ".svg" else to_dot(self.flow, self.blocks, self._layer)

    def picture(self) -> Bundle:
        return {"image/svg+xml": self.svg()}

    @property
    def flow(self) -> FlowGraph:
        return self.program.graphs[self.function]

    @property
    def selection(self) -> list[FlowNode]:
        return [node for node in self.flow.nodes if node.number in self.selected_nodes]

    def set_suite(self, suite: Suite, matrix: KillMatrix | None) -> None:
        """Give the tests to choose from, and what the coverage and mutants overlays show."""
        if matrix is not None and matrix.mutants.program is not self.program:
            raise LabError("This matrix is of another program, or of another load of it.")
        self._suite, self._matrix = suite, matrix
        self._coverage = cache(partial(coverage, self.program, suite))
        self._tests = [_summary(test)[:80] for test in suite[:MAX_TESTS]]
        self.draw()

    def select(self, nodes: list[FlowNode]) -> None:
        self.selected_nodes = _numbers(nodes)
        self.selected_lines = source.lines_of(self.flow, self.selection)

    def compare(self, explanation: Explanation | None) -> None:
        """Show the original's path and the mutant's together. None clears them."""
        with self.hold_sync():
            if explanation:
                self.trace = None
                self.follow(Comparison(explanation))
                self.function = explanation.mutant.function or self.function
            elif isinstance(self._walk, Comparison):
                self.follow(None)

    @validate("function", "overlay", "variable")
    def _check_name(self, proposal: Any) -> Any:
        what, name = proposal.trait.name, proposal.value
        choices = list(OVERLAYS if what == "overlay" else self.program.graphs)
        if what == "variable":
            choices = variables(self.flow) or [""]
        if name not in choices:
            raise LabError(unknown(what, name, choices))
        return name

    @validate("trace")
    def _check_trace(self, proposal: Any) -> Any:
        trace = proposal.value
        if trace is not None and not (isinstance(trace, Trace) and trace.program is self.program):
            raise LabError("trace must be None, or what testlab.trace gives for this program.")
        return trace

    @validate("step")
    def _clamp_step(self, proposal: Any) -> int:
        length = len(self._walk.moments) if self._walk else 0
        step: int = proposal.value
        if step < 0:
            step += length
        return max(0, min(step, length - 1))

    @observe("function")
    def _open_function(self, change: Any) -> None:
        flow, interface = self.flow, self.program.interface
        names, lines = variables(flow), source.extent(flow)
        graphs = self.program.graphs
        last = graphs.get(change.old, flow)
        with self.hold_sync(), self.hold_trait_notifications():
            if source.file_of(last) is not source.file_of(flow):
                self.selected_lines = []
            self.selected_nodes = _numbers(source.nodes_on(flow, self.selected_lines))
            if self.variable not in names:
                self.variable = names[0] if names else ""
            self._source = self._listing(flow)
            self._choices = {
                "functions": [[name, source.file_of(other).name] for name, other in graphs.items()],
                "overlays": [*OVERLAYS],
                "variables": names,
                "lines": [lines.start, lines.stop - 1],
                "size": len(flow.nodes),
                "entry": interface.entry,
                "parameters": [*interface.parameters],
            }
        self.draw()

    @observe("selected_lines")
    def _select_nodes(self, _: Any) -> None:
        """Lines of another function in the file open that function."""
        lines = self.selected_lines
        if lines == source.lines_of(self.flow, self.selection):
            return
        with self.hold_sync():
            for flow in (self.flow, *self.program.graphs.values()):
                is_here = source.file_of(flow) is source.file_of(self.flow)
                if is_here and any(line in source.extent(flow) for line in lines):
                    self.function = flow.function.name
                    break
            self.selected_nodes = _numbers(source.nodes_on(self.flow, lines))

    @observe("trace")
    def _show_trace(self, _: Any) -> None:
        self.follow(None if self.trace is None else Walk(self.trace))

    def follow(self, walk: Walk | None) -> None:
        self._walk = walk
        with self.hold_sync():
            self._route = self._describe(walk) if walk else {}
            self.step = walk.start if walk else 0
            self._show_step(None)
            self.draw()

    def _describe(self, walk: Walk) -> dict[str, Any]:
        test, listed = walk.test, self._suite[:MAX_TESTS]
        return {
            "length": len(walk.moments),
            "caption": walk.caption,
            "landmarks": [*walk.landmarks.items()],
            "isComparison": isinstance(walk, Comparison),
            "typed": as_typed(self.program.interface, test),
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

    @observe("blocks", "overlay", "variable", "selected_nodes")
    def draw(self, _: Any = None) -> None:
        if not self.function:
            return
        flow, layer = self.flow, Layer()
        scene = Scene(
            flow,
            self.selection,
            self.variable,
            self._suite,
            self._matrix,
            self._coverage,
            self.breakpoints.values(),
        )
        with self.reporting():
            layer = OVERLAYS[self.overlay](scene)
        layer += self.own_marks(flow)
        if self._walk:
            layer = self._walk.layer(flow) + layer
        self._layer = layer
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
        with self.hold_sync(), self.reporting():
            match message:
                case {"select": list(numbers)}:
                    self.select([node for node in self.flow.nodes if node.number in numbers])
                case {"press": {"node": int(number)}} if number < len(self.flow.nodes):
                    self.on_press(self.flow.nodes[number])
                case {"press": {"edge": int(number)}} if number < len(self.flow.edges):
                    self.on_press(self.flow.edges[number])
                case {"arguments": str(arguments), "stdin": str(stdin)}:
                    test = typed_test(self.program.interface, arguments, stdin)
                    (test,) = self.program.gatherer().complete([test])
                    self.trace = trace_test(self.program, test)
                case {"test": int(index)} if index < len(self._suite):
                    self.trace = trace_test(self.program, self._suite[index])
                case {"clear": True}:
                    self.trace = None
                    self.compare(None)
                case {"export": str(form)}:
                    name = f"{self.function}{form}"
                    self.send({"name": name, "text": self._export(form), "for": message["for"]})


def _numbers(nodes: list[FlowNode]) -> list[int]:
    return [node.number for node in nodes]


def _summary(test: Test) -> str:
    return printable(repr(test).removeprefix("<Test ").removesuffix(">"))
