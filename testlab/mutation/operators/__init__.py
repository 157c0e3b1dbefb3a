"""Mothra's 22 operators (King and Offutt, 1991) as this project reads them for C."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from testlab.c.tree import Expression
from testlab.mutation.operators import constant, custom, expression, loop, operand, statement
from testlab.mutation.operators.sites import Site
from testlab.mutation.operators.text import Rewrite
from testlab.support.errors import LabError, unknown

Choice = str | custom.CustomOperator | Iterable[str | custom.CustomOperator]


class Operator(NamedTuple):
    group: str
    description: str
    replacements: Callable[[Site], Iterable[Expression | Rewrite]]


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
    "DSA": Operator("statement", "static initialiser alteration", constant.crp),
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
SETS = {
    "all": tuple(OPERATORS),
    **{
        group: tuple(name for name, each in OPERATORS.items() if each.group == group)
        for group in ("operand", "expression", "statement")
    },
    "sufficient": ("ABS", "AOR", "LCR", "ROR", "UOI"),
    "constrained": ("ABS", "ROR"),
    **{
        f"{n}-selective": tuple(name for name in OPERATORS if name not in _MOST_PROLIFIC[:n])
        for n in (2, 4, 6)
    },
}


def choose(choice: Choice) -> dict[str, Operator]:
    """The operators that names, names of sets and functions stand for.

    >>> list(choose("ror, constrained"))
    ['ABS', 'ROR']
    """
    chosen: dict[str, Operator] = {}
    for item in (
        choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    ):
        if callable(item):
            name = re.sub(r"\W", "", getattr(item, "__name__", "custom")).upper()
            if name in OPERATORS or name in chosen:
                raise LabError(f"There is already an operator {name}. Give yours another name.")
            chosen[name] = Operator("custom", "", custom.adapted(item))
            continue
        for word in str(item).replace(",", " ").split():
            if word.lower() not in SETS and word.upper() not in OPERATORS:
                raise LabError(unknown("operator", word, [*OPERATORS, *SETS]))
            chosen |= {name: OPERATORS[name] for name in SETS.get(word.lower(), [word.upper()])}
    if not chosen:
        raise LabError(
            f"No operator was chosen. The choices are: {', '.join([*OPERATORS, *SETS])}."
        )
    return dict(sorted(chosen.items()))
