"""From the solver's solution, which gives a value to each unknown, back to a test."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from testlab.c.types import BYTE, Real
from testlab.model import terms
from testlab.model.interpreter import sources
from testlab.model.terms import Term, Truth, ValueOf, any_of, compare, negation, within
from testlab.model.unrolling import Unrolling
from testlab.suites.calls import EntryCall, Test
from testlab.suites.suite import make_suite
from testlab.support.errors import SuiteError


def evaluator(inputs: dict[Term, Any]) -> ValueOf:
    """Gives any term's value for these inputs. A character that nothing decides is a letter."""
    known: dict[Term, Any] = {}

    def value_of(term: Any) -> Any:
        if not isinstance(term, Term):
            return term
        if term not in known:
            ordered = terms.parts(term, without=known)
            letters = {part: ord("a") for part in ordered if _is_letter(part)}
            terms.evaluate(ordered, letters | inputs, known)
        return known[term]

    return value_of


def as_test(runs: Sequence[Unrolling], inputs: dict[Term, Any]) -> Test | None:
    """The test that a solution stands for, or None if the model has no arguments to offer."""
    original, value_of = runs[0], evaluator(inputs)
    interface = original.run.code.interface
    stdin = sources.written([unrolling.stdin for unrolling in runs], value_of)
    calls = []
    if interface.is_main:
        numbers = {}
        for unrolling in reversed(runs):  # so that the original has the last word
            for guard, word, number in unrolling.run.numerals:
                if value_of(guard):
                    numbers[word] = value_of(number)
        words = original.arguments.words(numbers, value_of)
        calls.append(EntryCall({"args": list(words), "stdin": stdin}))
    else:
        for is_made, readers in original.calls:
            if value_of(is_made):
                calls.append(EntryCall({name: read(value_of) for name, read in readers.items()}))
        if stdin:
            calls[0] = EntryCall(calls[0].arguments | {interface.stdin: stdin})
    if files := _files(runs, value_of):
        calls[0] = EntryCall(calls[0].arguments | {interface.files: files})
    try:
        return make_suite(interface, [Test("", tuple(calls))])[0]
    except SuiteError:
        return None


def _files(runs: Sequence[Unrolling], value_of: ValueOf) -> Any:
    """The files that the runs find and read, if their names are known."""
    found = defaultdict(list)
    for unrolling in runs:
        for file in unrolling.run.streams.files.values():
            source = file.reader and file.reader.source
            if file.name and isinstance(source, sources.AnyInput) and value_of(file.is_opened):
                found[file.name].append(source)
    return {name: sources.written(inputs, value_of) for name, inputs in found.items()}


def readable(formula: Truth) -> Truth:
    """Inputs that a person might have typed: printable text, no NULL, no typing errors."""
    wishes: list[Truth] = []
    for term in terms.parts(formula):
        if term.operator != "input":
            continue
        name, type = term.operands[0], term.type
        if type and _is_letter(term):
            is_printable = within(term, type, ord(" "), ord("~"))
            wishes.append(any_of(is_printable, compare("==", type, term, ord("\n"))))
        elif isinstance(type, Real):
            wishes.append(within(term, type, -1000.0, 1000.0))
        elif name.startswith("fails ") and type:
            wishes.append(compare("==", type, term, 0))
        elif name.startswith("null ") and "." not in name:
            wishes.append(negation(term))
    return terms.all_of(*wishes)


def _is_letter(term: Term) -> bool:
    if term.operator != "input" or not term.type:
        return False
    return term.type.name == "char" or (term.type is BYTE and " %" in term.operands[0])
