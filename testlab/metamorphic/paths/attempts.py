"""One search for one path: by evolution, or by the solver."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy

from testlab.generation.search.bit_strings import BitStrings
from testlab.generation.search.fitness import Fitness
from testlab.generation.search.genetic import Population, Scores
from testlab.metamorphic.paths.paths import Path
from testlab.metamorphic.paths.walks import Walker
from testlab.model.checker import Model
from testlab.running.native.probes.steering import steering
from testlab.suites.suite import Test

MAX_RUNS = 5_000  # in one call of the worker


@dataclass(eq=False)
class Attempt:
    target: Path
    seed: int
    test: Test | None = None
    runs: int = 0
    seconds: float = 0
    history: Sequence[float] = ()  # the best fitness of each generation


def solve(attempt: Attempt, model: Model) -> None:
    pattern = attempt.target._pattern

    def confirm(test: Test) -> bool:
        attempt.runs += 1
        return all(_take(attempt.target, [test], model.allows))

    model.restart(attempt.seed)
    start = time.perf_counter()
    attempt.test = model.reach(pattern.occurs, confirm, pattern.passes, pattern.may_yet_occur).test
    attempt.seconds = time.perf_counter() - start


def evolve(
    populations: dict[Attempt, Population], model: Model, advance: Callable[[int], object]
) -> None:
    """Starting the worker costs as much as 2,000 runs, so one call takes many populations.

    They do not affect each other. Each is charged its share of a call's time.
    """
    probed = steering(model.program)
    fitness, waiting = Fitness(probed), list(populations)
    together = MAX_RUNS // populations[waiting[0]].settings.population
    while active := waiting[:together]:
        start, offset = time.perf_counter(), 0
        sizes = [len(populations[each].newcomers) for each in active]
        teams = [list(team) for _, team in groupby(active, lambda each: id(each.target))]
        packed = [_packed([populations[each] for each in team]) for team in teams]
        runs = probed.run(_joined(packed))
        for team, inputs in zip(teams, packed, strict=True):
            target, own = team[0].target, runs.between(offset, offset := offset + len(inputs))
            scores = fitness.of_path(own, target._graph.function, target.edges)
            ends = numpy.cumsum([len(populations[each].newcomers) for each in team])
            shares = dict(zip(team, numpy.split(scores, ends[:-1]), strict=True))
            _confirm(shares, populations, model.allows)
            for attempt, share in shares.items():
                populations[attempt].advance(share)
        cost = (time.perf_counter() - start) / offset
        for attempt, size in zip(active, sizes, strict=True):
            attempt.runs, attempt.seconds = attempt.runs + size, attempt.seconds + size * cost
            attempt.history = populations[attempt].history
        waiting[:together] = going = [each for each in active if not populations[each].is_done]
        advance(len(active) - len(going))


def _encoding(population: Population) -> BitStrings:
    assert isinstance(population.encoding, BitStrings)
    return population.encoding


def _packed(team: list[Population]) -> Any:
    return _encoding(team[0]).packed(numpy.concatenate([each.newcomers for each in team]))


def _joined(parts: list[Any]) -> Any:
    is_flat = isinstance(parts[0], numpy.ndarray)
    return numpy.concatenate(parts) if is_flat else [each for part in parts for each in part]


def _confirm(
    scores: dict[Attempt, Scores],
    populations: dict[Attempt, Population],
    allows: Callable[[Test], bool],
) -> None:
    """An individual with a fitness of 0 is the attempt's test, or else the least fit of all."""
    while hits := [(a, own.argmin()) for a, own in scores.items() if not (a.test or own.all())]:
        chosen = numpy.array([populations[attempt].newcomers[index] for attempt, index in hits])
        first = hits[0][0]
        tests = _encoding(populations[first]).tests(chosen)
        verdicts = _take(first.target, tests, allows)
        for (attempt, _), bits, test, is_taken in zip(hits, chosen, tests, verdicts, strict=True):
            if is_taken:
                attempt.test = test
            else:
                scores[attempt][(populations[attempt].newcomers == bits).all(axis=1)] = numpy.inf


def _take(target: Path, tests: list[Test], allows: Callable[[Test], bool]) -> Iterator[bool]:
    """Whether each does: by the probes that measure coverage, and not by those that steer."""
    walker, edges = Walker(target._graph), target.edges
    allowed = list(map(allows, tests))
    records = iter(walker.run([test for test, ok in zip(tests, allowed, strict=True) if ok]))
    for record in (next(records) if ok else None for ok in allowed):
        walks = walker.walks(record) if record and record.is_normal else ()
        yield any(walk[: len(edges)] == edges for walk in walks)
