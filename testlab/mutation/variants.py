"""A mutant in the form that the model takes."""

from testlab.model.interpreter.code import Variant
from testlab.mutation.mutant import Mutant
from testlab.mutation.schemata.switches import can_switch


def variant_of(mutant: Mutant) -> Variant:
    """Where it is safe, the variant shares the original's trees, and replaces a few nodes.

    Any other change may alter a type or a constant, so the mutant's text is read afresh.
    """
    if can_switch(mutant):
        return Variant(mutant.program, mutant.function, mutant.trees)
    return Variant(mutant.as_program, mutant.function, {})
