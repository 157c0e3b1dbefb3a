"""The objects that exist during a run: it makes their blocks, and finds them by name."""

from collections import Counter
from functools import cache, lru_cache

from testlab.c import literals, tree, types
from testlab.c.tree import Symbol
from testlab.c.types import CHAR, Pointer, Type
from testlab.model.interpreter import memory
from testlab.model.interpreter.heap import HeapBlock
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import Cells, MemoryBlock, OutsideError, Unset
from testlab.model.interpreter.streams import FILES, INPUT, OUTPUT

# Where `strtok` goes on.
TOKEN = MemoryBlock("place of strtok", (Pointer(CHAR),), (memory.address(memory.NULL),), "local")


class Objects:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        # Every block that a loop may change, by its name.
        self.live = {block.name: block for block in (OUTPUT, INPUT, TOKEN)}
        self.lasting: dict[object, MemoryBlock] = {}  # globals and statics, by `Symbol.key`
        self.given: dict[Symbol, MemoryBlock] = {}  # the variables of a condition
        self.result: MemoryBlock | None = None  # what `result` stands for in a condition
        self.functions: dict[MemoryBlock, Symbol] = {}  # what a function's address points to
        self.heap: dict[str, HeapBlock] = {}  # by name, with those that have been freed
        self._lives: Counter[str] = Counter()

    def new(self, name: str, type: Type) -> MemoryBlock:
        """If the model cannot hold the type, only the runs that use the object are cut."""
        try:
            cells = memory.cells_of(type)
        except OutsideError as error:
            return MemoryBlock(name, problem=str(error))
        block = MemoryBlock(name, cells, _patterns(type), "local", element=memory.element_of(type))
        self.live[name] = block
        return block

    def add(self, block: MemoryBlock) -> None:
        """An argument, or a block on the heap."""
        self.live |= {part.name: part for part in (block, block.life, block.history)}

    def site(self) -> str:
        """A new name for the call of the library that is under way. A mutant gives it the same."""
        frames = (frame for frame in self._machine.frames if frame.name)
        calls = " ".join(f"{frame.name}:{frame.line}" for frame in frames)
        self._lives[calls] += 1
        return f"{calls} #{self._lives[calls]}"

    def release(self, block: MemoryBlock) -> None:
        """The object's life is over, for all inputs."""
        block.problem = memory.ENDED.problem
        self._machine.state.changed.pop(block, None)
        self.live.pop(block.name, None)

    def unset_cells(self, block: MemoryBlock) -> Cells:
        """In a test they hold the runtime's pattern. In C they may hold anything, each time."""
        if not self._machine.is_for_every_caller:
            return block.initial
        self._lives[block.name] += 1
        name = f"unset {block.name} #{self._lives[block.name]}"
        return tuple(map(Unset, memory.unknown_cells(name, block.cell_types)))

    def find(self, symbol: Symbol) -> MemoryBlock:
        """The block that a name in an expression stands for."""
        frames = self._machine.frames
        if symbol.kind == "function":
            return self._function(symbol)
        if frames and symbol in frames[-1].blocks:
            return frames[-1].blocks[symbol]
        if self.result and symbol.is_result:
            return self.result
        if found := self.given.get(symbol) or self.lasting.get(symbol.key):
            return found
        if file := FILES.get(symbol.name.strip("_").removesuffix("p")):  # macOS has `__stdinp`
            pointer = types.decayed(symbol.type)
            return MemoryBlock("", (pointer,), (memory.address(file),), "literal")
        raise OutsideError(f"`{symbol.name}`")

    def _function(self, symbol: Symbol) -> MemoryBlock:
        for block, known in self.functions.items():
            if known.key == symbol.key:
                return block
        block = MemoryBlock(f"{symbol.name}()")
        self.functions[block] = symbol
        return block


@lru_cache(100_000)
def literal(node: tree.String) -> MemoryBlock:
    """The block of a string literal."""
    if node.type != types.Array(CHAR, getattr(node.type, "length", None)):
        raise OutsideError("a wide string")
    data = literals.string_bytes(node.text)
    codes = tuple(map(CHAR.wrap, data + b"\0"))
    cell_types = (CHAR,) * len(codes)
    return MemoryBlock(repr(data), cell_types, codes, "literal", element=CHAR, owner="a literal")


@cache
def _patterns(type: Type) -> tuple[Unset, ...]:
    return tuple(Unset(memory.pattern(cell)) for cell in memory.cells_of(type))
