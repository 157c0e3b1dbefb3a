"""Hide the operations that are hard for a solver, where a proof may not need to know them."""

from typing import Any

from testlab.c.types import Real
from testlab.model import terms
from testlab.model.terms import Term, Truth

_COSTS = {"/": 400, "*": 100}  # times the square of the width


def blurred(formula: Term) -> Term:
    """The formula, with an unknown function for each hard operation.

    It has all of the formula's solutions and more, so if it has none, neither has the formula.
    That is enough to show that `a % b` equals `c % b` where `a` equals `c`.
    """
    new: dict[Term, Term] = {}
    for term in terms.parts(formula):
        operands: list[Any] = [
            new[operand] if isinstance(operand, Term) else operand for operand in term.operands
        ]
        if _is_hard(term):
            assert term.type
            new[term] = terms.function(f"({term.operator})", term.type, term.type, *operands)
        else:
            new[term] = terms.with_operands(term, operands)
    return new[formula]


def circuit_cost(formula: Truth) -> int:
    """About what it costs the solver just to write out a formula's floating-point arithmetic."""
    reals = (term for term in terms.parts(formula) if isinstance(term.type, Real))
    return sum(_COSTS.get(term.operator, 0) * term.type.bits**2 for term in reals if term.type)


def _is_hard(term: Term) -> bool:
    if isinstance(term.type, Real):
        return term.operator in ("+", "-", "*", "/")
    if term.operator == "*":
        return all(isinstance(operand, Term) for operand in term.operands)
    return term.operator in ("/", "%") and isinstance(term.operands[1], Term)
