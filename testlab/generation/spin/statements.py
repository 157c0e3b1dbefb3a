"""What one step of the model does, and how that is written.

A step runs from one state of LTL to the next. So it ends at a call, and the rest of the caller's
statement belongs to the step that leaves the callee's exit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from testlab.generation.spin.arithmetic import PromelaExpression, either, prefix
from testlab.support.errors import UnsupportedError

MAX_STATEMENTS = 20_000


@dataclass
class Check:
    """The run crashes if the condition holds."""

    condition: PromelaExpression
    is_doubtful: bool = False  # C does not say whether some call comes first
    is_undefined: bool = False  # without testlab's checks, the run may go on and do anything


@dataclass
class Branch:
    options: list[tuple[PromelaExpression, list["Statement"]]]  # no two hold at once
    otherwise: list["Statement"]


@dataclass
class GoTo:
    """Ends the step, and names the next."""

    target: int | str
    resume: int | None = None  # for a call, the callee's exit


Statement: TypeAlias = str | Check | Branch | GoTo


def flatten(statements: Sequence[Statement]) -> list[Statement]:
    """These and all within them."""
    found = list(statements)
    for statement in statements:
        if isinstance(statement, Branch):
            for arm in (*(arm for _, arm in statement.options), statement.otherwise):
                found += flatten(arm)
    return found


def _kind(check: Check) -> tuple[bool, bool]:
    return check.is_doubtful, check.is_undefined


class StatementWriter:
    """A step cannot return early, so each arm of a branch gets all that follows."""

    def __init__(self) -> None:
        self.resumed: dict[int, Sequence[Statement]] = {}  # what follows a callee's exit
        self._written = 0

    def lines(self, statements: Sequence[Statement], crash: str) -> list[str]:
        """`crash` is the statement that takes the place of the rest if a check fails."""
        lines = []
        for index, statement in enumerate(statements):
            self._count()
            rest = statements[index + 1 :]
            match statement:
                case str():
                    lines.append(f"{statement};")
                case GoTo():
                    if statement.resume is not None:
                        self.resumed[statement.resume] = rest
                    return [*lines, f"at = {statement.target};"]
                case Check():
                    return lines + self._check(statement, rest, crash)
                case Branch() if any(isinstance(s, Check | GoTo) for s in flatten([statement])):
                    return lines + self._branch(statement, rest, crash)
                case Branch():
                    lines += self._branch(statement, [], crash)
        return lines or ["skip;"]

    def _check(self, check: Check, rest: Sequence[Statement], crash: str) -> list[str]:
        conditions = [check.condition]
        while rest and isinstance(rest[0], Check) and _kind(rest[0]) == _kind(check):
            conditions.append(rest[0].condition)
            rest = rest[1:]
        fails = either(*dict.fromkeys(conditions))
        failure: list[Statement] = [crash]
        if check.is_doubtful:
            failure.insert(0, "assert(false)")
        elif check.is_undefined:
            failure.insert(0, f"assert({prefix('!', fails)})")
        if check.condition.constant:
            return self.lines(failure, crash)
        return self._branch(Branch([(fails, failure)], [*rest]), [], crash)

    def _branch(self, branch: Branch, rest: Sequence[Statement], crash: str) -> list[str]:
        lines = ["if"]
        for condition, arm in [*branch.options, (PromelaExpression("else"), branch.otherwise)]:
            body = self.lines([*arm, *rest], crash)
            if len(body) == 1:
                lines.append(f":: {condition} -> {body[0]}")
            else:
                lines += [f":: {condition} ->", *(f"   {line}" for line in body)]
        return [*lines, "fi;"]

    def _count(self) -> None:
        self._written += 1
        if self._written > MAX_STATEMENTS:
            raise UnsupportedError(
                f"The Promela passes the limit of {MAX_STATEMENTS:,} statements. "
                "Check a smaller function."
            )
