"""Give variables their first values."""

from abc import ABC
from collections.abc import Iterator
from typing import Any

from testlab.c import arithmetic, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.initialisers import fills_array
from testlab.c.tree import Braces, Expression, Symbol
from testlab.c.types import Array, Record, Type
from testlab.model.local.expressions import ExpressionRunner
from testlab.model.local.memory import Address
from testlab.model.local.operators import convert
from testlab.model.local.state import MOST_STEPS, STEPS, VERSION, Tracked, Unless, flag_of, slots_of
from testlab.model.local.values import (
    OBJECT,
    TOKEN,
    WHOLE,
    NotFollowedError,
    Value,
    cells_of,
    field_of,
    holds,
    is_variable,
    size_of,
    unknown,
    zero,
)

_MOST_STORES = 40  # a longer list's values go into the version, but cannot be read back


class DeclarationRunner(ExpressionRunner, ABC):
    def declare(self, declaration: tree.Declaration) -> None:
        sizes = [value.number for value in self.values(declaration.sizes)]
        if sizes:
            self.run.note_lengths(sizes)
        for declarator in declaration.declarators:
            if declarator.symbol.is_automatic:
                self._declare(declarator.symbol, declarator.value)

    def _declare(self, symbol: Symbol, value: Expression | None) -> None:
        place = self.place_of(symbol)
        if isinstance(place, Tracked):
            self.run.state = self.run.ended(self.run.state, [place.owner], [])
        else:
            self._create(place, symbol.type)
        is_list = isinstance(value, Braces) or isinstance(symbol.type, Array)
        if value and is_list and isinstance(place, Address):
            self._fill(place, symbol.type, value)
        elif value:
            self.run.write(place, convert(self.value(value), symbol.type))

    def bind(self, parameter: Symbol, value: Value) -> None:
        place = self.place_of(parameter)
        if isinstance(place, Address):
            self._create(place, parameter.type)
        self.run.write(place, convert(value, parameter.type))

    def _create(self, place: Address, type: Type, *, is_zero: bool = False) -> None:
        run = self.run
        version = unknown("made", TOKEN, run.state.slots[VERSION], place.object, int(is_zero))
        run.create(place.object, version, is_zero=is_zero)
        if not is_variable(type):
            run.facts.append(holds(run.extent(place), "==", size_of(type)))

    def literal_place(self, node: Braces) -> Address:
        place = Address(self.run.object_of(node, is_lasting=False), 0)
        self._fill(place, node.type, node)
        self.literal_objects.append(place)
        return place

    def struct_literal(self, node: Braces) -> Value:
        cells = cells_of(node.type)
        if any(cell.type == TOKEN for cell in cells):
            return self.run.read(self.literal_place(node), node.type.unqualified())
        values: dict[int, tuple[Any, Any]] = {cell.offset: (zero(cell.type), 1) for cell in cells}
        for offset, part in self._parts(node, node.type):
            if isinstance(part.type, Array):
                raise NotFollowedError("a string in a struct")
            for cell, *held in zip(cells_of(part.type), part.cells, part.flags, strict=True):
                values[offset + cell.offset] = held[0], held[1]
        numbers, flags = zip(*values.values(), strict=True)
        return Value(node.type.unqualified(), numbers, () if node.type.is_scalar else flags)

    def _fill(self, place: Address, type: Type, value: Expression) -> None:
        run = self.run
        if (
            isinstance(value, Braces)
            and value.type_name
            and value.type.qualified() != type.qualified()
        ):
            raise NotFollowedError("this initialiser")
        self._create(place, type, is_zero=True)
        parts = list(self._parts(value, type))
        for offset, part in parts:
            if len(parts) > _MOST_STORES or isinstance(part.type, Array):
                cells = (offset, *part.cells, *part.are_set)
                run.overwrite(place.object, unknown("set", TOKEN, run.state.slots[VERSION], *cells))
            else:
                run.write(place.moved(offset), part)

    def _parts(self, value: Expression, type: Type) -> Iterator[tuple[int, Value]]:
        """Each value of an initialiser, with its offset. A string that fills an array is one."""
        entries = list(self._entries(value, type, ""))
        nodes = [node for _, _, node in entries]
        for (path, part, node), given in zip(entries, self.values(nodes), strict=True):
            converted = (
                given._replace(type=part) if fills_array(node, part) else convert(given, part)
            )
            yield _offset(type, path), converted

    def _entries(
        self, value: Expression, type: Type, path: str | None
    ) -> Iterator[tuple[str, Type, Expression]]:
        if path is None:
            raise NotFollowedError("this initialiser")
        if not isinstance(value, Braces) or (value.type_name and path):
            yield path, type, value
            return
        for element in value.elements:
            yield from self._entries(element.value, element.type, element.path)

    def start_lasting(self, *, is_afresh: bool) -> None:
        """Tracked globals and statics hold anything, unless nothing can have changed them."""
        run = self.run
        for owner, declarator in run.overview.lasting.items():
            symbol = declarator.symbol
            if not run.overview.is_tracked(symbol):
                if is_afresh and not declarator.value:
                    object = run.object_of(owner, is_lasting=True)
                    run.create(object, run.state.slots[VERSION], is_zero=True)
                self._describe(declarator)
                continue
            slots = list(slots_of(Tracked(symbol.key), symbol.type))
            run.put({slot: run.names.unknown(slot, slot.type) for slot in slots})
            run.put(dict.fromkeys(map(flag_of, slots), 1))
            unknown_values = {slot: run.get(slot) for slot in slots}
            if declarator.value:
                run.write(Tracked(owner), convert(self.value(declarator.value), symbol.type))
            else:
                run.put({slot: zero(slot.type) for slot in slots})
            if owner in run.overview.assigned and not is_afresh:
                numbers = (slot for slot in slots if slot.type.bits <= 64)
                run.first_values |= {
                    s: run.get(s) for s in numbers if isinstance(s.type, types.Integer)
                }
                run.put(unknown_values)
                run.facts += [holds(run.get(s), ">=", 0) for s in slots if s.type == OBJECT]
        if not is_afresh:  # earlier calls have taken steps too
            run.put({STEPS: run.names.unknown(STEPS, WHOLE)})
            run.facts.append(holds(run.get(STEPS), ">=", 0))
            run.cases[Unless.HUGE].append(holds(run.get(STEPS), ">", MOST_STEPS))

    def _describe(self, declarator: tree.Declarator) -> None:
        """Note the values of a constant table."""
        symbol, value = declarator.symbol, declarator.value
        element = types.innermost(symbol.type)
        if not (element.const and isinstance(element, types.Integer) and isinstance(value, Braces)):
            return
        entries = {path: node for path, _, node in self._entries(value, symbol.type, "")}
        numbers: list[Any] = list(map(constant_value, entries.values()))
        if None not in numbers:
            if len(numbers) * size_of(element) < size_of(symbol.type):
                numbers.append(0)
            held = [int(arithmetic.convert(number, element)) for number in numbers]
            table = self.run.object_of(symbol.key, is_lasting=True)
            self.run.tables[table] = element.unqualified(), min(held), max(held)


def _offset(type: Type, path: str) -> int:
    """Of a part such as `[2].name`."""
    offset = 0
    for step in path.replace("[", ".").replace("]", "").split(".")[1:]:
        if isinstance(type, Record):
            start, type = field_of(type, step)
        elif isinstance(type, Array):
            start, type = int(step) * size_of(type.element), type.element
        else:
            raise NotFollowedError("this initialiser")
        offset += start
    return offset
