"""The list of the operators: Mothra's 22 (King and Offutt, 1991), as testlab reads them for C.

An operator is a function that is shown every site of a program, and yields what may stand there
instead. To add one, write it beside its group's others, and give it a line in `OPERATORS`.
`mutate` adds the parentheses, and drops a new expression whose type does not fit its place.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from testlab.c.tree import Expression
from testlab.mutation.operators import constant, custom, expression, loop, operand, statement
from testlab.mutation.operators.sites import Site
from testlab.mutation.operators.text import Rewrite
from testlab.support.errors import LabError, unknown

Choice = str | custom.CustomOperator | Iterable[str | custom.CustomOperator]


class Operator(NamedTuple):
    group: str  # also the name of a set that holds it
    description: str  # for reports
    replacements: Callable[[Site], Iterable[Expression | Rewrite]]
    is_for_statics: bool = False  # it is shown only the initialisers of globals and statics


OPERATORS = {
    "AAR": Operator("operand", "reference for reference", operand.aar),
    "ABS": Operator("expression", "absolute value insertion", expression.abs_),
    "ACR": Operator("operand", "reference for constant", operand.acr),
    "AOR": Operator("expression", "arithmetic operator replacement", expression.aor),
    "ASR": Operator("operand", "reference for scalar", operand.asr),
    "CAR": Operator("operand", "constant for reference", operand.car),
    "CNR": Operator("operand", "comparable array name replacement", operand.cnr),
    "CRP": Operator("operand", "constant replacement", constant.crp),
    "CSR": Operator("operand", "constant for scalar", operand.csr),
    "DER": Operator("statement", "loop end replacement", loop.der),
    "DSA": Operator(
        "statement", "static initialiser alteration", constant.dsa, is_for_statics=True
    ),
    "GLR": Operator("statement", "goto label replacement", statement.glr),
    "LCR": Operator("expression", "logical connector replacement", expression.lcr),
    "ROR": Operator("expression", "relational operator replacement", expression.ror),
    "RSR": Operator("statement", "return statement replacement", statement.rsr),
    "SAN": Operator("statement", "trap at the start of a block", statement.san),
    "SAR": Operator("operand", "scalar for reference", operand.sar),
    "SCR": Operator("operand", "scalar for constant", operand.scr),
    "SDL": Operator("statement", "statement deletion", statement.sdl),
    "SRC": Operator("operand", "constant for constant", operand.src),
    "SVR": Operator("operand", "scalar variable replacement", operand.svr),
    "UOI": Operator("expression", "unary operator insertion", expression.uoi),
}
_MOST_PROLIFIC = ("SVR", "ASR", "SCR", "CSR", "ACR", "SRC")  # in Offutt's 28 Fortran programs


def _group(group: str) -> tuple[str, ...]:
    return tuple(name for name, operator in OPERATORS.items() if operator.group == group)


def _without_most_prolific(n: int) -> tuple[str, ...]:
    return tuple(name for name in OPERATORS if name not in _MOST_PROLIFIC[:n])


SETS = {
    "all": tuple(OPERATORS),
    "operand": _group("operand"),
    "expression": _group("expression"),
    "statement": _group("statement"),
    "sufficient": ("ABS", "AOR", "LCR", "ROR", "UOI"),
    "constrained": ("ABS", "ROR"),
    "2-selective": _without_most_prolific(2),
    "4-selective": _without_most_prolific(4),
    "6-selective": _without_most_prolific(6),
}


def choose(choice: Choice) -> dict[str, Operator]:
    """The operators that names, names of sets and functions stand for.

    >>> list(choose("ror, constrained"))
    ['ABS', 'ROR']
    """
    chosen: dict[str, Operator] = {}
    for item in as_items(choice):
        if callable(item):
            name = custom.name_of(item)
            if name in OPERATORS or name in chosen:
                raise LabError(f"There is already an operator {name}. Give yours another name.")
            chosen[name] = Operator("custom", "", custom.adapted(item))
        else:
            chosen |= {name: OPERATORS[name] for name in names_in(str(item), OPERATORS)}
    if not chosen:
        raise LabError(
            f"No operator was chosen. The choices are: {', '.join([*OPERATORS, *SETS])}."
        )
    return dict(sorted(chosen.items()))


def as_items(choice: Choice) -> Iterable[str | custom.CustomOperator]:
    """A user may give one item, or several."""
    if isinstance(choice, Iterable) and not isinstance(choice, str):
        return choice
    return [choice]


def names_in(text: str, known: Collection[str]) -> Iterator[str]:
    """The operators that a text such as "sufficient, sdl" names, among those that are known."""
    for word in text.replace(",", " ").split():
        if word.lower() == "all":
            yield from known
        elif word.lower() in SETS:
            yield from SETS[word.lower()]
        elif word.upper() in known:
            yield word.upper()
        else:
            raise LabError(unknown("operator", word, [*known, *SETS]))
