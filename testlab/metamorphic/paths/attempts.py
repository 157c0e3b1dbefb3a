"""One search for one path: by the solver, by evolution, or at random."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby

import numpy

from testlab.generation.search.bit_strings import BitStrings
from testlab.generation.search.fitness import Fitness
from testlab.generation.search.genetic import Settings, genetic_algorithm, random_search
from testlab.metamorphic.paths.paths import Path
from testlab.metamorphic.paths.walks import Walker
from testlab.model.checker import Model
from testlab.running.native.probes.steering import Steered, steering
from testlab.suites.calls import Test

MAX_RUNS = 5_000  # in one call of the worker
ALGORITHMS = {"genetic": genetic_algorithm, "random": random_search}


@dataclass(eq=False)
class Attempt:
    target: Path
    seed: int
    test: Test | None = None
    runs: int = 0
    seconds: float = 0
    history: list[float] = field(default_factory=list)  # the best fitness of each generation


def solve(attempt: Attempt, model: Model) -> None:
    pattern = attempt.target.pattern

    def confirm(test: Test) -> bool:
        attempt.runs += 1
        return all(_take(attempt.target, [test], model))

    model.restart(attempt.seed)
    start = time.perf_counter()
    attempt.test = model.reach(pattern.occurs, confirm, pattern.passes, pattern.may_yet_occur).test
    attempt.seconds = time.perf_counter() - start


class Population:
    """One run of an algorithm, paused between two generations.

    Set the `scores` of its `children`, and call `advance`. The algorithm's fitness function only
    hands over those scores, so the children of many populations can be run together.
    """

    def __init__(
        self, attempt: Attempt, encoding: BitStrings, settings: Settings, method: str
    ) -> None:
        self.attempt, self.encoding, self.settings = attempt, encoding, settings
        random = numpy.random.default_rng(abs(attempt.seed))
        self.children = encoding.first(settings.population, random)
        self.scores = numpy.empty(0)
        self._generations = ALGORITHMS[method](
            self.children, lambda _: self.scores, encoding, settings, random
        )

    def advance(self) -> None:
        _, scores, self.children = next(self._generations)
        self.attempt.history.append(float(scores[0]))

    @property
    def is_done(self) -> bool:
        history = self.attempt.history
        return len(history) == self.settings.generations or history[-1] == 0


def evolve(populations: list[Population], model: Model, advance: Callable[[int], object]) -> None:
    """Starting the worker costs as much as 2,000 runs, so one call takes many populations.

    They do not affect each other. Each is charged its share of a call's time.
    """
    fitness, waiting = Fitness(steering(model.program)), list(populations)
    together = MAX_RUNS // populations[0].settings.population
    while active := waiting[:together]:
        start, sizes = time.perf_counter(), [len(population.children) for population in active]
        _advance_all(active, fitness, model)
        cost_of_a_run = (time.perf_counter() - start) / sum(sizes)
        for population, size in zip(active, sizes, strict=True):
            population.attempt.runs += size
            population.attempt.seconds += size * cost_of_a_run
        unfinished = [population for population in active if not population.is_done]
        waiting[:together] = unfinished
        advance(len(active) - len(unfinished))


def _advance_all(active: list[Population], fitness: Fitness, model: Model) -> None:
    """One generation of each. A team is those with one target, which share an encoding."""
    teams = [list(team) for _, team in groupby(active, lambda population: population.encoding)]
    packed = [
        team[0].encoding.packed(numpy.concatenate([population.children for population in team]))
        for team in teams
    ]
    if isinstance(packed[0], numpy.ndarray):
        runs = fitness.steering.run(numpy.concatenate(packed))
    else:
        runs = fitness.steering.run([input for inputs in packed for input in inputs])
    first = 0
    for team, inputs in zip(teams, packed, strict=True):
        _score(team, runs.between(first, first + len(inputs)), fitness)
        _confirm(team, model)
        first += len(inputs)
    for population in active:
        population.advance()


def _score(team: list[Population], runs: Steered, fitness: Fitness) -> None:
    target = team[0].attempt.target
    scores = fitness.of_path(runs, target.graph.function, target.edges)
    ends = numpy.cumsum([len(population.children) for population in team])
    for population, own in zip(team, numpy.split(scores, ends[:-1]), strict=True):
        population.scores = own


def _confirm(team: list[Population], model: Model) -> None:
    """A child with a fitness of 0 becomes the attempt's test, or else the least fit of all."""
    target, encoding = team[0].attempt.target, team[0].encoding
    while hopeful := [p for p in team if p.attempt.test is None and not p.scores.all()]:
        best = numpy.array([p.children[p.scores.argmin()] for p in hopeful])
        tests = encoding.tests(best)
        verdicts = _take(target, tests, model)
        for population, bits, test, is_taken in zip(hopeful, best, tests, verdicts, strict=True):
            if is_taken:
                population.attempt.test = test
            else:
                copies = (population.children == bits).all(axis=1)
                population.scores[copies] = numpy.inf


def _take(target: Path, tests: Sequence[Test], model: Model) -> Iterator[bool]:
    """Whether each takes the path: by the probes that measure coverage, not those that steer."""
    walker, edges = Walker(target.graph), target.edges
    allowed = list(map(model.allows, tests))
    records = iter(walker.run(list(compress(tests, allowed))))
    for is_allowed in allowed:
        record = next(records) if is_allowed else None
        walks = walker.walks(record) if record and record.is_normal else ()
        yield any(walk[: len(edges)] == edges for walk in walks)
