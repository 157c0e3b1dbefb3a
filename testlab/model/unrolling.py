"""All runs of a program or a mutant as terms: unrolled to a bound, or with its loops abstracted."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from testlab.c.tree import Expression
from testlab.c.types import Pointer, Real, decayed
from testlab.model import terms
from testlab.model.callers import Callers, owner_of
from testlab.model.events import Event
from testlab.model.interpreter import streams
from testlab.model.interpreter.code import ModelCode
from testlab.model.interpreter.control import Checkpoint
from testlab.model.interpreter.inputs import AnyArguments, CallersArguments, Reader, Solution
from testlab.model.interpreter.interpreter import Run, Watch, as_value
from testlab.model.interpreter.memory import Block
from testlab.model.interpreter.overlap import Sharing
from testlab.model.interpreter.streams import AnyInput
from testlab.model.terms import Term, Truth, negation
from testlab.suites.suite import Call, Test, make_suite
from testlab.support.errors import SuiteError

WORK = 40_000  # nodes and cells in one unrolling
START = "start"  # the key in `varying` for what earlier calls may have changed


@dataclass
class Abstraction:
    """After `exact` passes of a loop, `passes` more each start from any state that it could reach.

    The entry likewise starts from any state that earlier calls could leave. What happens in no
    abstract run happens in no real one, however long.
    """

    exact: int
    passes: int
    varying: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @property
    def size(self) -> int:
        return sum(map(len, self.varying.values()))


class Unrolling(Run):
    """The runs that a test could make or, given `callers`, those of every caller."""

    is_glibc = False
    is_interleaved = False  # whether C leaves open the order of some events

    def __init__(
        self,
        code: ModelCode,
        bound: int,
        *,
        calls: int = 1,
        assumption: Expression | None = None,
        callers: Callers | None = None,
        abstraction: Abstraction | None = None,
        watch: Watch | None = None,
    ) -> None:
        is_abstract = abstraction is not None
        super().__init__(code, AnyInput(is_abstract=is_abstract), WORK, bound)
        self.callers, self.is_confirmed = callers, not callers
        self.has_events = code.is_original
        self.watch, self.finds_loops = watch, bool(watch) and not is_abstract
        self.arguments = CallersArguments(bound) if callers else AnyArguments(bound)
        if callers:
            self.sharing = Sharing(callers.apart, "original" if code.is_original else "mutant")
            self.live[self.sharing.far_writes.name] = self.sharing.far_writes
        self.readers: list[tuple[Truth, dict[str, Reader]]] = []
        if abstraction:
            self.is_abstract, self.varying = True, abstraction.varying
            self.exact_passes, self.abstract_passes = abstraction.exact, abstraction.passes
            blocks = [self.live[name] for name in sorted(self.varying[START]) if name in self.live]
            self.checkpoints.append(
                Checkpoint(START, True, {b.name: (b, b.initial) for b in blocks})
            )
            self.forget(START, blocks)
        is_made: Truth = True
        for number in range(calls):
            if number:
                is_made = terms.all_of(is_made, terms.variable(f"call {number}", None))
                self.state.guard = terms.all_of(self.state.guard, is_made)
            self.readers.append((is_made, {}))
            self.call_entry(partial(self._arguments, f"{number} " * bool(number)), assumption)
        if abstraction:
            self.varying[START] |= {block.name for block in self.kept}
        if self.sharing:
            self.allowed = terms.all_of(self.allowed, *self.sharing.facts)

    @property
    def kept(self) -> list[Block]:
        """What a call may leave changed for the next, unless that may start from any value."""
        if self.code.interface.is_main:
            return []
        free = self.callers.free if self.callers else ()
        return [b for b in self.writes[0] if b.kind == "lasting" and b.name not in free]

    def unordered(self, actions: Sequence[Callable[[], Any]], last_effect: int) -> list[Any]:
        eventful = []

        def noted(action: Callable[[], Any]) -> Any:
            count = len(self.events)
            try:
                return action()
            finally:
                eventful.append(len(self.events) > count)
                self.is_interleaved |= sum(eventful) > 1

        return super().unordered([partial(noted, each) for each in actions], last_effect)

    def in_other_orders(self, length: int) -> list[Event]:
        """Every chain of so many events, each in its own frame, if their order is open."""
        events = self.events * length if self.is_interleaved and length > 1 else []
        return [each._replace(frame=number) for number, each in enumerate(events)]

    def _arguments(self, prefix: str) -> list[Any]:
        interface, values = self.code.interface, []
        if self.callers and not interface.is_main:
            values = self._from_a_caller(self.callers, prefix)
        elif not interface.is_main:
            for name, type in interface.parameters.items():
                cells, self.readers[-1][1][name] = self.arguments.argument(prefix + name, type)
                values.append(as_value(cells, type))
        elif self.code.entry.definition.parameters:
            values += self.arguments.command_line(self.code.program.name)
        self.live |= {block.name: block for block in self.arguments.blocks}
        return values

    def _from_a_caller(self, callers: Callers, prefix: str) -> list[Any]:
        """The arguments of one call, which also finds the globals as the caller left them."""
        arguments, sharing, values = self.arguments, self.sharing, []
        assert isinstance(arguments, CallersArguments)
        assert sharing
        for block in arguments.blocks:
            block.problem = "a pointer that an earlier call was given"
        first, sharing.blocks = len(arguments.blocks), []
        for key, block in self.lasting.items():
            symbol = self.code.lasting[key].symbol
            if block.name in callers.exposed:
                # `apart` speaks of what a pointer leads to, and not of the pointer itself.
                block.owner = block.name if isinstance(symbol.type, Pointer) else owner_of(symbol)
                sharing.blocks.append(block)
            if block.name in callers.free and not block.problem:
                cells = arguments.held(
                    f"{prefix}global {block.name}", symbol.type, owner_of(symbol)
                )
                self.state.changed[block] = tuple(cells)
        for symbol in self.code.entry.definition.parameters:
            type = self.code.interface.parameters[symbol.name]
            cells = arguments.given(prefix + symbol.name, type, owner_of(symbol))
            if symbol.is_restricted and isinstance(decayed(type), Pointer):
                cells[0][0].block.is_restricted = True
            values.append(as_value(cells, type))
        sharing.blocks += arguments.blocks[first:]
        self.live |= {block.rest.name: block.rest for block in sharing.blocks if block.rest}
        return values


def abstracted(
    codes: Sequence[ModelCode],
    abstraction: Abstraction,
    assumption: Expression | None,
    callers: Callers,
) -> list[Unrolling]:
    """Run again until no loop writes anything that it has not been made to forget."""
    while True:
        size = abstraction.size
        runs = [
            Unrolling(
                code,
                4,
                assumption=assumption if code is codes[0] else None,
                callers=callers,
                abstraction=abstraction,
            )
            for code in codes
        ]
        if abstraction.size == size:
            return runs


def evaluator(inputs: dict[Term, Any]) -> Solution:
    """Gives any term's value for these inputs. A character that nothing decides is a letter."""
    known: dict[Term, Any] = {}

    def value_of(term: Any) -> Any:
        if not isinstance(term, Term):
            return term
        if term not in known:
            ordered = terms.parts(term, without=known)
            letters = {each: ord("a") for each in ordered if is_letter(each)}
            terms.evaluate(ordered, letters | inputs, known)
        return known[term]

    return value_of


def is_letter(term: Term) -> bool:
    if term.operator != "input" or not term.type:
        return False
    return term.type.name == "char" or (term.type is streams.BYTE and "stdin" in term.operands[0])


def test_of(runs: Sequence[Unrolling], inputs: dict[Term, Any]) -> Test | None:
    """The test that a solution stands for, or None if the model has no arguments to offer."""
    run, value_of = runs[0], evaluator(inputs)
    interface = run.code.interface
    stdin = streams.written([r.stdin for r in runs if isinstance(r.stdin, AnyInput)], value_of)
    if interface.is_main:
        numerals: Iterable[Any] = (each for r in reversed(runs) for each in r.numerals)
        numbers = {word: value_of(number) for guard, word, number in numerals if value_of(guard)}
        calls = [Call({"args": list(run.arguments.words(numbers, value_of)), "stdin": stdin})]
    else:
        made = (readers for is_made, readers in run.readers if value_of(is_made))
        calls = [Call({name: read(value_of) for name, read in each.items()}) for each in made]
        if stdin:
            calls[0] = Call(calls[0].arguments | {interface.stdin: stdin})
    try:
        return make_suite(interface, [Test("", tuple(calls))])[0]
    except SuiteError:
        return None


def readable(formula: Truth) -> Truth:
    """Inputs that a person might have typed: printable text, no NULL, no typing errors."""
    wishes: list[Truth] = []
    for term in terms.parts(formula):
        if term.operator != "input":
            continue
        name, type = term.operands[0], term.type
        if type and is_letter(term):
            wishes.append(
                terms.any_of(terms.within(term, type, 32, 126), terms.compare("==", type, term, 10))
            )
        elif isinstance(type, Real):
            wishes.append(terms.within(term, type, -1000.0, 1000.0))
        elif name.startswith("fails ") and type:
            wishes.append(terms.compare("==", type, term, 0))
        elif name.startswith("null ") and not name.count("."):
            wishes.append(negation(term))
    return terms.all_of(*wishes)
