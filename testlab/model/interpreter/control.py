"""Run a function's graph for all inputs at once. States that meet at a node are joined."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

from testlab.c import tree, types
from testlab.c.effects import has_effects
from testlab.c.types import LONG, Array, Integer, Record, Type
from testlab.flow.graph import Edge, FlowNode
from testlab.model import terms
from testlab.model.interpreter import memory
from testlab.model.interpreter.code import Routine
from testlab.model.interpreter.expressions import Evaluator
from testlab.model.interpreter.machine import Frame, StoppedError
from testlab.model.interpreter.memory import Block, MemoryState, OutsideError, Unset
from testlab.model.terms import Term, Truth, any_of, negation

MAX_DEPTH = 250
KNOWN_PASSES = 300  # passes that no input decides cost this much less than those that one does


class Checkpoint(NamedTuple):
    """A state that is about to be forgotten."""

    name: str
    guard: Truth
    cells: dict[str, tuple[Block, tuple[Any, ...]]]


@dataclass
class Loop:
    """One stay in a loop."""

    guard: Truth = False  # of the latest pass
    passes: int = 0
    cost: int = 0
    name: str = ""
    written: set[Block] = field(default_factory=set)
    earlier: list[tuple[MemoryState, int]] = field(default_factory=list)


class Controller(Evaluator):
    """With a `bound`, loops are unrolled. Abstractly, they forget all that they may change."""

    def __init__(self, budget: int, bound: int) -> None:
        super().__init__(budget)
        self.bound = bound
        self.live: dict[str, Block] = {}
        self.exact_passes = self.abstract_passes = 0
        self.varying: dict[str, set[str]] = defaultdict(set)  # the blocks that each loop writes
        self.checkpoints: list[Checkpoint] = []
        self.stays: Counter[str] = Counter()
        self.calls = 0

    def visit(self, routine: Routine, node: FlowNode) -> None:
        raise NotImplementedError

    def took(self, routine: Routine, node: FlowNode, label: str, guard: Truth) -> None:
        raise NotImplementedError

    def never_ends(self, state: MemoryState) -> None:
        """These runs have come to a loop without a statement."""
        raise NotImplementedError

    def repeats(self, loop: Loop) -> None:
        """Set aside the runs that have come back to an earlier state, if those matter."""

    def enter(self, routine: Routine, arguments: list[Any]) -> Any:
        """Call a function with arguments that have its parameters' types."""
        function = routine.definition
        guards = [each.guard for each in self.frames if each.function is function]
        if len({*guards, self.state.guard}) > self.bound + 1 or len(self.frames) > MAX_DEPTH:
            self.cut(True, "recursion may go deeper than the bound", is_bound=True)
        self.calls += 1
        frame = Frame(function, routine.name, self.calls, len(self.frames), self.state.guard)
        symbols = [*function.parameters, *(each.symbol for each in routine.declarators)]
        prefix = f"{function.name} {frame.depth}"
        for index, symbol in enumerate(each for each in symbols if each.is_automatic):
            frame.blocks[symbol] = self.local(f"{prefix} {symbol.name} {index}", symbol.type)
            frame.blocks[symbol].words = f"`{symbol.name}` in `{function.name}`"
        frame.result = self.local(f"{prefix} result", function.result)
        if function.name == "main":
            frame.result.initial = tuple(map(memory.zero, frame.result.cell_types))
        else:  # what a missing `return` gives
            frame.result.initial = tuple(map(memory.content, self.unset_cells(frame.result)))
        self.frames.append(frame)
        try:
            for symbol, value in zip(function.parameters, arguments, strict=True):
                self.write(memory.address(frame.blocks[symbol]), symbol.type, value)
            self._run(routine)
            is_void = function.result.unqualified() == types.VOID
            return None if is_void else self.read(memory.address(frame.result), function.result)
        finally:
            self.frames.pop()
            for block in (frame.result, *frame.blocks.values()):
                block.problem = memory.ENDED.problem
                self.state.changed.pop(block, None)
                self.live.pop(block.name, None)

    def local(self, name: str, type: Type) -> Block:
        try:
            cells = memory.cells_of(type)
        except OutsideError as error:
            return Block(name, problem=str(error))
        self.live[name] = Block(
            name, cells, _patterns(type), "local", element=memory.element_of(type)
        )
        return self.live[name]

    def unset_cells(self, block: Block) -> tuple[Any, ...]:
        """In a test they hold the runtime's pattern. In C they may hold anything, each time."""
        if not self.is_for_every_caller:
            return block.initial
        self.stays[block.name] += 1
        name = f"unset {block.name} #{self.stays[block.name]}"
        cells = enumerate(block.cell_types)
        return tuple(Unset(memory.unknown_cell(f"{name}[{i}]", type)) for i, type in cells)

    def _run(self, routine: Routine) -> None:
        """Take the waiting nodes in order. A run that goes back waits until its pass is over."""
        order, latches = routine.order, routine.latches
        waiting = {(0, 0): (routine.graph.entry, self.state)}
        loops: dict[FlowNode, Loop] = {}
        ended = MemoryState(False)

        def wait(turn: tuple[int, int], node: FlowNode, state: MemoryState) -> None:
            if state.guard is not False:
                if turn in waiting:
                    self.spend(sum(map(len, state.changed.values())) // 20)
                waiting[turn] = node, waiting[turn][1].joined(state) if turn in waiting else state

        def latch(head: FlowNode) -> tuple[int, int]:
            return latches[head], len(order) - order[head]  # an inner loop goes first

        depth = len(self.writes)
        try:
            while waiting:
                node, self.state = waiting.pop(turn := min(waiting))
                self.spend(1)
                self.frames[-1].line = node.line
                if turn[1]:
                    loops = {head: loop for head, loop in loops.items() if latch(head) >= turn}
                    loop = loops.setdefault(node, Loop())
                    self.attempt(partial(self._next_pass, routine, node, loop))
                    wait((order[node], 0), node, self.state)
                    continue
                self.writes[depth:] = [loop.written for loop in loops.values()]
                for target, state in self.attempt(partial(self._step, routine, node)) or ():
                    is_back = order[target] <= order[node]
                    wait(latch(target) if is_back else (order[target], 0), target, state)
                if node.kind == "exit":
                    ended = self.state
        finally:
            del self.writes[depth:]
        self.state = ended
        if ended.guard is False:
            raise StoppedError

    def _next_pass(self, routine: Routine, head: FlowNode, loop: Loop) -> None:
        loop.passes += 1
        if self.is_abstract:
            self._forget(routine, head, loop)
            return
        loop.cost += 1 if self.state.guard is loop.guard else KNOWN_PASSES
        loop.guard = self.state.guard
        self.repeats(loop)
        if loop.cost > KNOWN_PASSES * self.bound:
            self.cut(True, "a loop may run longer than the bound", is_bound=True)

    def _forget(self, routine: Routine, head: FlowNode, loop: Loop) -> None:
        """After some exact passes, each further one stands for any later pass at all."""
        if loop.passes <= self.exact_passes:
            return
        place = f"{routine.definition.name} {len(self.frames)} {head.span.line}:{head.span.column}"
        if not loop.name:
            self.stays[place] += 1
            loop.name = f"{place} #{self.stays[place]}"
        own = self.frames[-1].blocks
        inner = {own[each].name for each in routine.declared_from(head) if each in own}
        self.varying[place] |= {block.name for block in loop.written} & self.live.keys() - inner
        blocks = [self.live[name] for name in sorted(self.varying[place]) if name in self.live]
        name = f"{loop.name}.{loop.passes}"
        cells = {block.name: (block, self.state[block]) for block in blocks}
        self.checkpoints.append(Checkpoint(name, self.state.guard, cells))
        unset = self.varying[f"unset in {place}"]
        unset |= {b.name for b in blocks if any(isinstance(cell, Unset) for cell in self.state[b])}
        if loop.passes > self.exact_passes + self.abstract_passes:
            raise StoppedError
        self.forget(name, blocks)
        for block in (block for block in blocks if block.name in unset):
            doubts = (f"unset {name} {block.name}[{i}]" for i in range(len(block.initial)))
            whens = (terms.variable(doubt, None) for doubt in doubts)
            self.put(block, list(map(Unset, self.state[block], whens)))

    def forget(self, name: str, blocks: list[Block]) -> None:
        for block in blocks:
            self.spend(len(block.initial) // 2)
            cells = enumerate(block.cell_types)
            self.put(block, [memory.unknown_cell(f"{name} {block.name}[{i}]", t) for i, t in cells])

    def _step(self, routine: Routine, node: FlowNode) -> list[tuple[FlowNode, MemoryState]]:
        self.visit(routine, node)
        syntax, edges = node.syntax, routine.leaving[node]
        outcomes: dict[str, Truth] = {"": True}
        if node.kind == "exit":
            return []
        if node.kind == "decision":
            assert isinstance(syntax, tree.Expression)
            if syntax in routine.switches:
                outcomes = self._cases(routine.switches[syntax])
            else:
                outcomes = {"true": (truth := self.tested(syntax)), "false": negation(truth)}
        elif syntax:
            self.execute(syntax)
        targets, onward = {edge.label: edge for edge in edges}, []
        for label, truth in outcomes.items():
            state = self.state if truth is True else self.state.given(truth)
            if label not in targets:
                self.never_ends(state)
            elif state.guard is not False:
                self.took(routine, node, label, state.guard)
                self._change_scope(routine, targets[label], state)
                onward.append((targets[label].target, state))
        return onward

    def _change_scope(self, routine: Routine, edge: Edge, state: MemoryState) -> None:
        blocks = self.frames[-1].blocks
        ended, skipped = routine.scope_changes[edge]
        if ended:
            state.end([blocks[symbol] for symbol in ended])
        for block in (blocks[symbol] for symbol in skipped if not blocks[symbol].problem):
            cells = self.unset_cells(block) if self.is_for_every_caller else state[block]
            state.changed[block] = tuple(Unset(memory.content(cell)) for cell in cells)
            for written in self.writes:
                written.add(block)

    def _cases(self, switch: tree.Switch) -> dict[str, Truth]:
        type = types.promoted(switch.selector.type)
        value = self.converted(switch.selector, type)
        assert isinstance(type, Integer)
        inner = (each for each in switch.body.walk() if isinstance(each, tree.Switch))
        foreign = {case for each in inner for case in each.walk()}
        found = {}
        for case in switch.body.walk():
            if isinstance(case, tree.Case) and case.values and case not in foreign:
                ends = [type.wrap(int(each)) for each in case.values if each is not None]
                if len(ends) < len(case.values) or case.text in found:
                    raise OutsideError(f"`{case.text}`")
                is_equal = terms.compare("==", type, value, ends[0])
                found[case.text] = terms.within(value, type, *ends) if ends[1:] else is_equal
        return found | {"default": negation(any_of(*found.values()))}

    def execute(self, syntax: tree.Node) -> Any:
        """A node of the graph, or a statement inside an expression."""
        frame = self.frames[-1]
        match syntax:
            case tree.Expression() as node:
                return self.value(node)
            case tree.Evaluate():
                return syntax.expression and self.value(syntax.expression)
            case tree.Declaration():
                if any(map(has_effects, syntax.sizes)):
                    raise OutsideError("a side effect in an array's length")
                for each in syntax.declarators:
                    if each.symbol.is_automatic:
                        self._declare(each, syntax.sizes)
            case tree.Return(value=tree.Expression() as value):
                type, result = frame.function.result, self.value(value)
                if frame.result and type.unqualified() != types.VOID:
                    result = self.convert(result, value.type, type)
                    self.write(memory.address(frame.result), type, result)
            case tree.Block():
                return [None, *map(self.execute, syntax.statements)][-1]
            case tree.If():
                otherwise = partial(self.execute, syntax.otherwise or tree.Evaluate())
                then = partial(self.execute, syntax.then)
                self.branch(self.tested(syntax.condition), then, otherwise, types.VOID)
            case tree.Return() | tree.Jump():  # the graph's edges do the rest
                pass
            case _:
                raise OutsideError("this kind of statement")
        return None

    def _declare(self, declarator: tree.Declarator, sizes: Sequence[tree.Expression]) -> None:
        symbol, place = declarator.symbol, declarator.origin
        type, block = symbol.type, self.frames[-1].blocks[symbol]
        if own := [each for each in sizes if place.first <= each.origin.first <= place.last]:
            self.frames[-1].blocks[symbol] = self._variable_array(block.name, type, own)
        elif declarator.value:
            if block.problem:
                raise OutsideError(block.problem)
            if _reads(declarator.value, symbol):
                self.undefined(True, f"reading `{symbol.name}` in its own initialiser")
            self.put(block, self.initial_cells(type, declarator.value))
        elif isinstance(types.innermost(type), Record) and types.BOOL in block.cell_types:
            raise OutsideError("an unset _Bool in a struct")  # its pattern is neither 0 nor 1
        elif not block.problem:
            self.put(block, self.unset_cells(block))

    def _variable_array(self, name: str, type: Type, sizes: list[tree.Expression]) -> Block:
        # After a `goto`, waiting runs could need two of these blocks at once.
        has_labels = any(isinstance(each, tree.Label) for each in self.frames[-1].function.walk())
        if (
            not (isinstance(type, Array) and type.element.is_scalar)
            or self.is_abstract
            or has_labels
        ):
            raise OutsideError("this array of variable length")
        length = self.converted(sizes[0], LONG)
        self.undefined(negation(terms.within(length, LONG, 0, 100_000)), "an array's length")
        count = min(terms.bounds(length)[1], self.bound) if isinstance(length, Term) else length
        block = self.local(name, Array(type.element, count))
        block.length, block.initial = length, self.unset_cells(block)
        return block


@cache
def _patterns(type: Type) -> tuple[Unset, ...]:
    return tuple(Unset(memory.pattern(cell)) for cell in memory.cells_of(type))


def _reads(node: tree.Node, symbol: tree.Symbol) -> bool:
    if isinstance(node, tree.Opaque):
        return False
    if isinstance(node, tree.Name):
        return node.symbol is symbol
    return any(_reads(each, symbol) for each in node.children())
