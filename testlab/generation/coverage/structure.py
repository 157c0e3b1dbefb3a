"""What the graphs alone rule out. These proofs need no solver, so they hold for any C."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from testlab.c import library, tree, types
from testlab.c.startup import hooks
from testlab.flow.graph import Edge, FlowNode
from testlab.flow.paths import reachable
from testlab.generation.coverage.patterns import Pattern
from testlab.programs.program import Program
from testlab.running.native.probes.tracer import PathMark

_JUMPS = re.compile("jmp|context")  # `longjmp`, `swapcontext` and their kin
_HANDLERS = re.compile(r"atexit|on_exit|at_quick_exit|signal|sigaction")
# The compiler and the C library call these without a word in the program.
_IMPLICIT = """malloc calloc realloc free memcpy memmove memset memcmp strlen strcpy strchr puts
    putchar fputs fputc fwrite"""


class Structure:
    def __init__(self, program: Program) -> None:
        self.program, graphs = program, program.graphs
        mentions = list(_mentions(program))
        # A function that is named may be called, if only through a pointer.
        used = reachable(mentions, [program.entry, ""])
        self.called = [name for name, graph in graphs.items() if graph.function.name in used]
        external = [name for unit in program.units for name in unit.external]
        self._possible = reachable(mentions, [program.entry, "", *_IMPLICIT.split()])
        # Earlier calls may have left any function in a pointer, or with the library.
        is_open = not program.interface.is_main and (
            any(map(_HANDLERS.fullmatch, external))
            or any(_uses_function_pointer(graphs[name].function) for name in self.called)
        )
        if is_open:
            self._possible |= {graph.function.name for graph in graphs.values()}
        # The graphs take `exit` and `abort` to be the library's.
        self._is_reliable = library.NEVER_RETURN.isdisjoint(
            g.function.name for g in graphs.values()
        )
        is_recursive = any(name in used and other == program.entry for name, other in mentions)
        self.is_one_walk = not (is_open or is_recursive or any(map(_JUMPS.search, external)))
        self._edges = [edge for graph in graphs.values() for edge in graph.edges if _is_open(edge)]
        self._live = reachable(self._edges, [graph.entry for graph in graphs.values()])
        self._after: dict[PathMark, set[FlowNode]] = {}

    def functions(self) -> list[str]:
        """Those that have goals: all of a whole program's, or else those that the entry uses."""
        return list(self.program.graphs) if self.program.interface.is_main else self.called

    def rules_out(self, pattern: Pattern) -> str:
        """Why no run holds the pattern, or nothing if the graphs cannot tell."""
        if not self._is_reliable:
            return ""
        for function, node, label, condition in pattern.marks:
            if self.program.graphs[function].function.name not in self._possible:
                return f"nothing calls {function}"
            if node not in self._live:
                return f"no path leads to line {node.line}"
            if _is_never(condition or node.syntax, label):
                return f"the constant at line {node.line} is never {label}"
        if pattern.spans_frames and self.is_one_walk:
            for first, second in pairwise(pattern.marks):
                if first.function == self.program.entry and second.node not in self._from(first):
                    start = f"line {first.node.line} {first.label}".strip()
                    return f"no path leads from {start} to line {second.node.line}"
        return ""

    def _from(self, mark: PathMark) -> set[FlowNode]:
        """The nodes at which the next mark can be."""
        if mark not in self._after:
            taken = [
                e.target for e in self._edges if (e.source, e.label) == (mark.node, mark.label)
            ]
            self._after[mark] = reachable(self._edges, taken if mark.label else [mark.node])
        return self._after[mark]


def _uses_function_pointer(function: tree.FunctionDefinition) -> bool:
    found = (node.type for node in function.walk() if isinstance(node, tree.Expression))
    return any(
        isinstance(type, types.Unknown)
        or (isinstance(type, types.Pointer) and isinstance(type.target, types.Function))
        for type in found
    )


def _is_open(edge: Edge) -> bool:
    return not _is_never(edge.source.syntax, edge.label)


def _is_never(test: tree.Node | None, outcome: str) -> bool:
    """Only a plain integer counts as a constant, as in `while (1)`."""
    if not (isinstance(test, tree.Number) and isinstance(test.value, int)):
        return False
    return outcome == ("false" if test.value else "true")


def _mentions(program: Program) -> Iterator[tuple[str, str]]:
    """Each function or global, with each name in it. Names in attributes belong to ""."""
    found: dict[str, set[str]] = defaultdict(set)
    found[""] = {hook.name for hook in hooks(program.units)}
    for unit in program.units:
        for function in unit.functions:
            may_call = function.own_header.count("(") > 1  # as in `int a[g()]`
            header = _words(function.header) - {function.name} if may_call else set()
            found[function.name] |= _names(function.body) | header
        for declaration in unit.declarations:
            found[""] |= _words(declaration.specifiers)
            for declarator in declaration.declarators:
                is_plain = "attribute" not in declarator.text and "asm" not in declarator.text
                if declarator.value:
                    found[declarator.symbol.name] |= _names(declarator.value)
                if not is_plain:
                    found[""] |= _words(declarator.text)
                if "attribute" in declaration.specifiers and declarator.symbol.kind == "function":
                    found[""].add(declarator.symbol.name)
    return ((name, other) for name, others in found.items() for other in others)


def _names(code: tree.Node) -> set[str]:
    """Those of functions and globals, with every word of any C that the tree keeps as text."""
    names = set()
    for node in code.walk():
        match node:
            case tree.Name() if not node.symbol.is_automatic:
                names.add(node.symbol.name)
            case tree.Declarator():
                names |= _words(node.text) - {node.symbol.name}
            case (
                tree.Opaque(text=text)
                | tree.Declaration(specifiers=text)
                | tree.Cast(type_name=text)
                | tree.Braces(type_name=text)
            ):
                names |= _words(text)
    return names


def _words(text: str) -> set[str]:
    """Those of the last line. Any before it come from headers."""
    return set(re.findall(r"\w+", text.rpartition("\n")[2]))
