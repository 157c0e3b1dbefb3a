"""Run one statement. The edges of the graph, which `control.py` follows, do all jumping."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from testlab.c import tree, types
from testlab.c.effects import has_effects
from testlab.c.initialisers import fills_array
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression
from testlab.c.types import LONG, Array, Integer, Record, Type
from testlab.model import terms
from testlab.model.interpreter import expressions, memory, objects
from testlab.model.interpreter.memory import MemoryBlock, OutsideError
from testlab.model.interpreter.operators import convert
from testlab.model.interpreter.run import ModelRun
from testlab.model.terms import Term, Truth, any_of, negation

MAX_LENGTH = 100_000  # of an array of variable length


def execute(run: ModelRun, syntax: tree.Node) -> Any:
    """Run a node of the graph, or a statement inside an expression. Give its value, if any."""
    match syntax:
        case Expression():
            return expressions.value(run, syntax)
        case tree.Evaluate():
            return syntax.expression and expressions.value(run, syntax.expression)
        case tree.Declaration():
            if any(map(has_effects, syntax.sizes)):
                raise OutsideError("a side effect in an array's length")
            for declarator in syntax.declarators:
                if declarator.symbol.is_automatic:
                    _declare(run, declarator, syntax.sizes)
        case tree.Return(value=Expression() as returned):
            _set_result(run, returned)
        case tree.Block():
            results = [execute(run, statement) for statement in syntax.statements]
            return results[-1] if results else None
        case tree.If():
            then = partial(execute, run, syntax.then)
            otherwise = partial(execute, run, syntax.otherwise or tree.Evaluate())
            truth = expressions.tested(run, syntax.condition)
            run.machine.branch(truth, then, otherwise, types.VOID)
        case tree.Return() | tree.Jump():
            pass
        case _:
            raise OutsideError("this kind of statement")
    return None


def value_of_block(run: ModelRun, node: tree.StatementExpression) -> Any:
    """The value of `({ ... })`, which is how `assert` is written."""
    machine = run.machine
    jumps = tree.Jump | tree.Return | tree.Loop | tree.Switch | tree.Label
    if not machine.frames or any(isinstance(part, jumps) for part in node.walk()):
        raise OutsideError("a loop or a jump inside an expression")
    blocks = machine.frames[-1].blocks
    symbols = [part.symbol for part in node.walk() if isinstance(part, tree.Declarator)]
    if symbols and isinstance(node.type, types.Pointer | Record):
        raise OutsideError("a pointer that leaves a block inside an expression")
    result = execute(run, node.body)
    if symbols:
        machine.state.end([blocks[symbol] for symbol in symbols if symbol in blocks])
    return result


def cases(run: ModelRun, switch: tree.Switch) -> dict[str, Truth]:
    """For the label of each edge that leaves a switch, when it is taken."""
    type = types.promoted(switch.selector.type)
    selector = expressions.converted(run, switch.selector, type)
    assert isinstance(type, Integer)
    taken = {}
    for case in switch.cases():
        ends = [type.wrap(int(end)) for end in case.values if end is not None]
        if len(ends) < len(case.values) or case.text in taken:
            raise OutsideError(f"`{case.text}`")
        if len(ends) == 1:
            taken[case.text] = terms.compare("==", type, selector, ends[0])
        else:  # as in `case 1 ... 5`
            taken[case.text] = terms.within(selector, type, *ends)
    return taken | {"default": negation(any_of(*taken.values()))}


def _set_result(run: ModelRun, returned: Expression) -> None:
    machine, frame = run.machine, run.machine.frames[-1]
    type, result = frame.function.result, expressions.value(run, returned)
    if frame.result and type.unqualified() != types.VOID:
        result = convert(machine, result, returned.type, type)
        expressions.write(machine, memory.address(frame.result), type, result)


# Declarations


def _declare(run: ModelRun, declarator: tree.Declarator, sizes: Sequence[Expression]) -> None:
    machine, symbol, place = run.machine, declarator.symbol, declarator.origin
    type, blocks = symbol.type, machine.frames[-1].blocks
    block = blocks[symbol]
    own_sizes = [size for size in sizes if place.first <= size.origin.first <= place.last]
    if own_sizes:
        blocks[symbol] = _variable_array(run, block.name, type, own_sizes[0])
    elif declarator.value:
        if block.problem:
            raise OutsideError(block.problem)
        if _reads(declarator.value, symbol):
            machine.undefined(True, f"reading `{symbol.name}` in its own initialiser")
        if symbol in symbols_in(declarator.value):  # as in `struct node ring = {&ring}`
            machine.put(block, run.objects.unset_cells(block))
        machine.put(block, initial_cells(run, type, declarator.value))
    elif not block.problem:
        machine.put(block, run.objects.unset_cells(block))


def _variable_array(run: ModelRun, name: str, type: Type, size: Expression) -> MemoryBlock:
    machine = run.machine
    # After a `goto`, waiting runs could need two of these blocks at once.
    has_labels = any(isinstance(part, tree.Label) for part in machine.frames[-1].function.walk())
    if not isinstance(type, Array) or not type.element.is_scalar or has_labels:
        raise OutsideError("this array of variable length")
    length = expressions.converted(run, size, LONG)
    machine.crash(negation(terms.within(length, LONG, 0, memory.FAR)))
    is_long = terms.compare(">", LONG, length, MAX_LENGTH)
    if machine.is_for_every_caller:
        machine.lapse(is_long, f"an array that may not fit the stack{machine.where}")
    else:
        machine.cut(is_long, "the model does not cover so long an array of variable length")
    modelled = min(length.high, run.bound) if isinstance(length, Term) else length
    block = run.objects.new(name, Array(type.element, modelled))
    block.length, block.initial = length, run.objects.unset_cells(block)
    if machine.is_for_every_caller and terms.bounds(length)[1] > modelled:
        block.rest = block.history
        run.objects.add(block)
        machine.put(block.rest, [memory.content(run.objects.unset_cells(block.rest)[0])])
    return block


def _reads(node: tree.Node, symbol: tree.Symbol) -> bool:
    """Whether the expression uses the value of a variable that is a number or a pointer."""
    match node:
        case tree.Opaque() | tree.Unary(operator="&", operand=tree.Name()):
            return False
        case tree.Name():
            return node.symbol is symbol and symbol.type.is_scalar
    return any(_reads(child, symbol) for child in node.children())


def initial_cells(run: ModelRun, type: Type, initialiser: Expression | None) -> list[Any]:
    """The cells of an object with this initialiser. What it leaves out is zero."""
    cells = list(map(memory.zero, memory.cells_of(type)))
    entries = list(_entries("", type, initialiser)) if initialiser else []
    results = expressions.values(run, [node for _, _, node in entries])
    filled: set[int] = set()
    for (path, part, node), result in zip(entries, results, strict=True):
        start, cell_types = _offset(type, path), memory.cells_of(part)
        if isinstance(node, tree.String) and fills_array(node, part):
            letters = zip(objects.literal(node).initial, cell_types, strict=False)
            new = [convert(run.machine, code, types.CHAR, cell) for code, cell in letters]
        else:
            result = convert(run.machine, result, node.type, part)
            new = list(result) if isinstance(part, Record) else [result]
        places = range(start, start + len(cell_types))
        if not filled.isdisjoint(places):
            raise OutsideError("an initialiser that sets a part twice")
        filled.update(places)
        cells[start : start + len(new)] = new
    return cells


def _entries(
    path: str | None, type: Type, node: Expression
) -> Iterator[tuple[str, Type, Expression]]:
    """Each expression in an initialiser, with the path and the type of the part that it sets."""
    if path is None:
        raise OutsideError("this initialiser")
    if isinstance(node, tree.Braces) and not node.type_name:
        for element in node.elements:
            yield from _entries(element.path, element.type, element.value)
    else:
        yield path, type, node


def _offset(type: Type, path: str) -> int:
    """The first cell of the part at a path such as `[2].name`."""
    offset = 0
    for index, name in re.findall(r"\[(\d+)\]|\.(\w+)", path):
        if isinstance(type, Array):
            start, type = int(index) * len(memory.cells_of(type.element)), type.element
        else:
            assert isinstance(type, Record)
            start, type = memory.field_at(type, name)
        offset += start
    return offset
