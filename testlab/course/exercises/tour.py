"""The puzzle of the first notebook."""

from testlab.course.exercises.exercise import Exercise
from testlab.course.exercises.puzzles import kill_puzzle
from testlab.mutation.generate import mutate
from testlab.programs.loading import from_source

LEAP = """
int is_leap(int year)
{
    if (year % 4 != 0)
        return 0;
    if (year % 100 != 0)
        return 1;
    return year % 400 == 0;
}
"""


def exercises() -> dict[str, Exercise]:
    leap = kill_puzzle(
        mutate(from_source(LEAP), "ROR").where(line=7, replacement="1"),
        hints=[
            "Try any year, and read the feedback. Which years get as far as line 7?",
            "The mutant calls every such year a leap year. Was 2000 one? Was 1900?",
        ],
        solution="""
            # Only a century reaches line 7. The original returns 0 unless 400 divides it.
            answer = [1900]
        """,
    )
    return {"leap": leap}
