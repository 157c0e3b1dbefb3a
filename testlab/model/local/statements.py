"""Run statements and calls. A call of one of the program's own functions is followed."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from testlab.c import literals, rules, tree, types
from testlab.c.helpers import Helper
from testlab.c.source import decode
from testlab.c.tree import FunctionDefinition, Statement, Symbol
from testlab.model import terms
from testlab.model.local import library
from testlab.model.local.declarations import DeclarationRunner
from testlab.model.local.loops import repeat, with_a_last_pass
from testlab.model.local.memory import Address
from testlab.model.local.operators import convert, number_type, truth
from testlab.model.local.overview import SCANNERS
from testlab.model.local.run import LocalRun
from testlab.model.local.state import (
    State,
    Tracked,
    Unless,
    Visit,
)
from testlab.model.local.values import (
    OBJECT,
    NotFollowedError,
    Value,
    cells_of,
    holds,
    is_variable,
)
from testlab.model.terms import Truth, all_of, any_of, negation

_FORMATS = SCANNERS | {"printf": 1, "fprintf": 2, "sprintf": 2, "snprintf": 3}  # counted from 1
_RESULT = Tracked("result")


class CalleeError(NotFollowedError):
    """A callee could not be followed. The run may start again without following it."""

    def __init__(self, function: FunctionDefinition) -> None:
        self.function = function


class StatementRunner(DeclarationRunner):
    def __init__(self, run: LocalRun) -> None:
        super().__init__(run)
        self.jumps: list[tuple[str, State]] = []  # on their way to a label, or to "break" and such
        self.function: FunctionDefinition | None = None

    def start(self, function: FunctionDefinition) -> Value:
        """Run a function for any caller."""
        run = self.run
        self.start_lasting(is_afresh=run.overview.starts_afresh(function))
        arguments = []
        for parameter in function.parameters:
            type = types.decayed(parameter.type)
            cells = cells_of(type)
            numbers = tuple(run.names.unknown((parameter, cell), cell.type) for cell in cells)
            for position, cell in enumerate(cells):
                if cell.type == OBJECT:
                    run.assume_from_outside(Address(*numbers[position : position + 2]))
            flags = (run.names.unknown((parameter, cell, "is set"), types.BOOL) for cell in cells)
            arguments.append(Value(type, numbers, () if type.is_scalar else tuple(flags)))
        if run.overview.starts_afresh(function) and arguments:
            run.facts.append(holds(arguments[0].number, ">=", 0))
        for parameter in run.overview.row_lengths(function):
            length = arguments[function.parameters.index(parameter)].number
            run.cases[Unless.NO_COLUMNS].append(holds(length, "<", 1))
        run.start, run.arguments = run.state, arguments
        return self._follow(function, arguments)

    # Calls

    def call(self, node: tree.Call) -> Value:
        run, callee = self.run, self.run.changes.get(node.callee, node.callee)
        if not (isinstance(callee, tree.Name) and callee.symbol.kind == "function"):
            pointer, *arguments = self.values([node.callee, *node.arguments])
            return library.anything(run, "call", [pointer, *_passed(node, arguments)], node.type)
        if callee is not node.callee:
            raise NotFollowedError("another callee")
        symbol = callee.symbol
        function = run.overview.functions.get(symbol.key)
        if not (function or isinstance(symbol, Helper)):
            return self._library_call(node, symbol.name)
        arguments = _passed(node, self.values(node.arguments))
        if isinstance(symbol, Helper):
            return self._helper(symbol.role, arguments)
        assert function
        if function in run.overview.unfollowed:
            opaque = library.without_effects if run.overview.is_pure(function) else library.anything
            return opaque(run, f"function {run.names.number(function)}", arguments, node.type)
        if function.result.unqualified() != node.type or not _suit(arguments, function.parameters):
            raise NotFollowedError("a call that does not suit its function")
        outer, run.context = run.context, (*run.context, node.callee)
        try:
            result = self._follow(function, arguments)
        except CalleeError:
            raise
        except NotFollowedError:
            raise CalleeError(function) from None
        run.context = outer
        return result

    def _helper(self, role: str, arguments: list[Value]) -> Value:
        if role == "abs_of":
            return library.absolute(arguments[0])
        self.run.crash(negation(truth(arguments[0])) if arguments else True)
        return arguments[0] if arguments else Value(types.VOID)

    def _library_call(self, node: tree.Call, name: str) -> Value:
        targets: dict[int, tuple[Tracked, types.Type]] = {}

        def argument(position: int) -> Value:
            given = node.arguments[position]
            if self.run.overview.is_scanned(given) and given not in self.run.changes:
                assert isinstance(given, tree.Unary)
                place, type = self.place(given.operand, is_addressed=True)
                if isinstance(place, Address):
                    return Value(types.Pointer(type), tuple(place))
                targets[position] = place, type
                return Value(types.INT, (0,))
            return self.value(given)

        actions = [partial(argument, position) for position in range(len(node.arguments))]
        arguments, format = _passed(node, self.together(node.arguments, actions)), None
        if name in self.run.overview.support_words:  # a mock may have a library's name
            if targets:
                raise NotFollowedError("a scan that support code may replace")
            return library.anything(self.run, name, arguments, node.type)
        if name in _FORMATS and len(arguments) >= _FORMATS[name]:
            text = node.arguments[_FORMATS[name] - 1]
            if isinstance(text, tree.String) and text not in self.run.changes:
                format = decode(literals.string_bytes(text.text)).partition("\0")[0]
        return library.call(self.run, name, arguments, node.type, node.callee, format, targets)

    def _follow(self, function: FunctionDefinition, arguments: Sequence[Value]) -> Value:
        run, outer = self.run, (self.jumps, self.function)
        self.jumps, self.function = [], function
        for parameter, value in zip(function.parameters, arguments, strict=True):
            self.bind(parameter, value)
        if any(is_variable(getattr(p.type, "target", p.type)) for p in function.parameters):
            given = (cell for value in arguments for cell in value.cells)
            run.note_lengths([*given, run.version(), *map(run.get, run.lasting_slots())])
        if not run.context and (assumption := run.overview.assumption_of(function)):
            self._assume(assumption)
        self.statement(function.body)
        type = function.result.unqualified()
        if not run.context and run.overview.starts_afresh(function) and type == types.INT:
            run.write(_RESULT, Value(type, (0,)))
        self._land("return")
        if self.jumps:
            raise NotFollowedError("a `goto` that does not lead onwards and outwards")
        result = run.read(_RESULT, type, is_copy=True)
        self._end_lives(function.parameters, 0)
        run.state = run.ended(run.state, [_RESULT.owner], [])
        self.jumps, self.function = outer
        return result

    def _assume(self, assumption: tree.Expression) -> None:
        """What the assumption reads, the program has not read."""
        run, before, risks = self.run, self.run.state, dict(self.run.risks)
        with contextlib.suppress(NotFollowedError):
            run.facts.append(self.tested(assumption))
        run.state, run.risks = before, risks

    def compound(self, node: tree.Braces | tree.StatementExpression) -> Value:
        if isinstance(node, tree.Braces):
            return self.struct_literal(node)
        if node.type != types.VOID:
            raise NotFollowedError("a statement expression with a value")
        jumps = len(self.jumps)
        self.statement(node.body)
        if len(self.jumps) != jumps:
            raise NotFollowedError("a jump out of an expression")
        return Value(types.VOID)

    # Statements

    def statement(self, node: Statement) -> None:
        run = self.run
        run.visits.setdefault(node, []).append(Visit(run.context, run.state))
        if node in run.changes:
            with self.changed(node) as new:
                self.statement(new)
            return
        match node:
            case tree.Block():
                self._block(node, {})
            case tree.Label() | tree.Case():
                raise NotFollowedError("a label inside another statement")
            case tree.Declaration():
                self.declare(node)
            case tree.Evaluate(expression=expression) if expression:
                self.value(expression, is_dropped=True)
            case tree.If():
                then = partial(self.statement, node.then)
                otherwise = partial(self.statement, node.otherwise or tree.Evaluate())
                run.either(self.tested(node.condition), then, otherwise)
            case tree.Loop():
                self._loop(node)
            case tree.Switch():
                self._switch(node)
            case tree.Jump():
                self._jump(f"{node.keyword} {node.label}".strip())
            case tree.Return():
                assert self.function
                if node.value:
                    run.write(_RESULT, convert(self.value(node.value), self.function.result))
                self._jump("return")

    def _jump(self, target: str) -> None:
        if self.run.state.guard is not False:
            self.jumps.append((target, self.run.state))
        self.run.narrow(False)

    def _land(self, target: str, since: int = 0) -> None:
        arriving = [state for label, state in self.jumps[since:] if label == target]
        self.jumps[since:] = [jump for jump in self.jumps[since:] if jump[0] != target]
        self.run.state = self.run.joined([self.run.state, *arriving])

    def _block(self, block: tree.Block, cases: dict[Statement, State]) -> None:
        run, since, declared = self.run, len(self.jumps), list[Symbol]()
        literals = len(self.literal_objects)
        for node in _flattened(block):
            if isinstance(node, tree.Label):
                self._land(f"goto {node.name}", since)
            elif node in cases:
                run.state = run.joined([run.state, cases.pop(node)])
            else:
                self.statement(node)
            if isinstance(node, tree.Declaration):
                declared += [d.symbol for d in node.declarators if d.symbol.is_automatic]
        if block.braces:
            self._end_lives(declared, since, self.literal_objects[literals:])
            del self.literal_objects[literals:]

    def _end_lives(
        self, symbols: Sequence[Symbol], since: int, more: Sequence[Address] = ()
    ) -> None:
        places = [*map(self.place_of, symbols), *more]
        owners = [place.owner for place in places if isinstance(place, Tracked)]
        objects = [place.object for place in places if isinstance(place, Address)]
        if places:
            ended = partial(self.run.ended, owners=owners, objects=objects)
            self.run.state = ended(self.run.state)
            self.jumps[since:] = [(label, ended(state)) for label, state in self.jumps[since:]]

    def _switch(self, node: tree.Switch) -> None:
        run, since = self.run, len(self.jumps)
        selector = self.value(node.selector)
        type = number_type(types.promoted(selector.type))
        number, before = convert(selector, type).number, run.state
        if not (isinstance(node.body, tree.Block) and isinstance(type, types.Integer)):
            raise NotFollowedError("this `switch`")
        labels = [label for label in _flattened(node.body) if isinstance(label, tree.Case)]
        matches: dict[Statement, Truth] = {}
        for label in labels:
            ends = [type.wrap(value) for value in label.values if isinstance(value, int)]
            if len(ends) < len(label.values) or label in run.changes:
                raise NotFollowedError("this `case`")
            matches[label] = bool(ends) and terms.within(number, type, ends[0], ends[-1])
        is_other = negation(any_of(*matches.values()))
        default = next((label for label in labels if not label.values), None)
        if default:
            matches[default] = is_other
        else:
            self.jumps.append(("break", replace(before, guard=all_of(before.guard, is_other))))
        cases = {c: replace(before, guard=all_of(before.guard, matches[c])) for c in labels}
        run.narrow(False)
        self._block(node.body, dict(cases.items()))
        self._land("break", since)

    def _loop(self, node: tree.Loop) -> None:
        since = len(self.jumps)

        def test() -> None:
            goes_on = self.tested(node.condition) if node.condition else True
            self.run.either(goes_on, lambda: None, partial(self._jump, "break"))

        def one_pass() -> None:
            if node.keyword != "do":
                test()
            self.statement(node.body)
            self._land("continue", since)
            if node.step:
                self.value(node.step, is_dropped=True)
            if node.keyword == "do":
                test()

        if node.start:
            self.statement(node.start)
        loop, extra = (self.run.context, node), self.run.extra
        if not (extra and extra.loop is node):
            repeat(self.run, loop, one_pass)
        elif extra.others is None:
            one_pass()
            repeat(self.run, loop, one_pass)
        else:
            goes_on = loop in extra.others and extra.others[loop].back.guard
            repeat(self.run, loop, partial(with_a_last_pass, self.run, one_pass, goes_on))
        self._land("break", since)
        if isinstance(node.start, tree.Declaration):
            self._end_lives([declarator.symbol for declarator in node.start.declarators], since)


def _flattened(block: tree.Block) -> list[Statement]:
    """With each labelled statement spread out."""
    found: list[Statement] = []
    for node in block.statements:
        found += _flattened(node) if isinstance(node, tree.Block) and not node.braces else [node]
    return found


def _passed(call: tree.Call, arguments: Sequence[Value]) -> list[Value]:
    """Converted as the prototype says."""
    parameters = rules.signature(call.callee).parameters or ()
    if len(arguments) < len(parameters):
        raise NotFollowedError("a call with too few arguments")
    others = (types.promoted_argument(value.type) for value in arguments[len(parameters) :])
    return list(map(convert, arguments, (*parameters, *others)))


def _suit(arguments: Sequence[Value], parameters: Sequence[Symbol]) -> bool:
    return len(arguments) == len(parameters) and all(
        types.travel_alike(value.type, parameter.type)
        for value, parameter in zip(arguments, parameters, strict=True)
    )
