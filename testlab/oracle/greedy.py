"""Choose the variables that an oracle should check."""

from collections.abc import Iterable, Mapping

from testlab.support.set_cover import greedy_cover

Kills = Mapping[str, set[str]]  # for each variable, the mutants in which its value differs


def greedy_oracle(
    kills: Kills, total: int, costs: Mapping[str, float] | None = None, threshold: float = 0
) -> list[str]:
    """Check the variable that kills most of the mutants that are left, and repeat.

    A variable kills a mutant if its value ever differs from the original's. Its gain is the share
    of the `total` mutants that it adds. Stop when the gain, for its cost, is no more than the
    threshold (Staats, Gay and Heimdahl, 2012).

    Here `ret` kills more than `y` does, but nothing that `x` has not killed already:

    >>> kills = {"x": {"m1", "m2", "m4"}, "y": {"m3"}, "ret": {"m1", "m4"}}
    >>> greedy_oracle(kills, total=4)
    ['x', 'y']
    >>> greedy_oracle(kills, total=4, threshold=0.25)
    ['x']
    """
    costs = costs or dict.fromkeys(kills, 1)
    oracle: list[str] = []
    killed: set[str] = set()
    for variable in greedy_cover(kills, costs):
        gain = len(kills[variable] - killed) / total
        if gain / costs[variable] <= threshold:
            break
        oracle.append(variable)
        killed |= kills[variable]
    return oracle


def ranked(kills: Kills, costs: Mapping[str, float] | None = None) -> list[str]:
    """All the variables: the greedy cover, and then the rest by their kill counts.

    >>> ranked({"ret": {"m1", "m4"}, "x": {"m1", "m2", "m4"}, "y": {"m3"}})
    ['x', 'y', 'ret']
    """
    cover = greedy_cover(kills, costs)
    rest = [variable for variable in kills if variable not in cover]
    return cover + sorted(rest, key=lambda variable: -len(kills[variable]))


def killed_by_first(kills: Kills, order: Iterable[str]) -> list[int]:
    """How many mutants the first 0, 1, 2, ... of these variables kill."""
    killed: set[str] = set()
    counts = [0]
    for variable in order:
        killed |= kills[variable]
        counts.append(len(killed))
    return counts
