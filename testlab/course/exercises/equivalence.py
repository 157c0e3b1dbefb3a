"""Is this mutant equivalent? The worked solutions are here: no peeking."""

from testlab.course.exercises.exercise import Exercise
from testlab.course.exercises.puzzles import equivalence_puzzle
from testlab.mutation.generate import mutate
from testlab.programs.loading import from_source

LAST_DIGIT = """
int last_digit(int n)
{
    if (n < 0)
        return -(n % 10);
    return n % 10;
}
"""
EXCESS = """
int excess(int load, int limit)
{
    if (load <= limit)
        return 0;
    return load - limit;
}
"""
IS_ODD = """
int is_odd(int n)
{
    return n % 2 != 0;
}
"""


def equivalence_exercises() -> dict[str, Exercise]:
    return {"odd": _odd(), "digit": _digit(), "excess": _excess()}


def _odd() -> Exercise:
    return equivalence_puzzle(
        mutate(from_source(IS_ODD), "ROR").where(replacement="n % 2 > 0")[0],
        hints=[
            "Which values can `n % 2` have?",
            "Unlike Python's, C's division rounds towards zero.",
        ],
        solution="""
            # In C a remainder has the sign of the dividend, so -3 % 2 is -1.
            answer = [-3]
        """,
    )


def _digit() -> Exercise:
    return equivalence_puzzle(
        mutate(from_source(LAST_DIGIT), "ROR").where(replacement="n <= 0")[0],
        hints=["For which `n` do the two comparisons disagree?", "What does each return then?"],
        solution="""
            # They disagree only for n == 0, and -(0 % 10) is 0 too.
            answer = "equivalent"
        """,
    )


def _excess() -> Exercise:
    return equivalence_puzzle(
        mutate(from_source(EXCESS), "ABS").where(replacement="abs_of(load - limit)")[0],
        hints=[
            "`abs_of` is the absolute value. It changes only a negative number.",
            "At line 5 `load` is above `limit`. Can an `int` always hold their difference?",
        ],
        solution="""
            # In mathematics load - limit is positive here. But it can pass INT_MAX and wrap round
            # to a negative number, which the mutant negates. The mutant has found a real fault.
            answer = [(2_000_000_000, -2_000_000_000)]
        """,
    )
