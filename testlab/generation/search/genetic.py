"""The genetic algorithm. It knows neither what an individual is, nor how one is scored."""

from typing import Any, NamedTuple, Protocol

import numpy
from numpy.random import Generator
from numpy.typing import NDArray

Individuals = NDArray[Any]  # along its first axis
Scores = NDArray[numpy.float64]  # lower is fitter, and 0 meets the target


class Settings(NamedTuple):
    """The defaults are An and Zhang's (2016)."""

    population: int = 100
    selection: float = 0.3  # the share that lives on, and breeds
    crossover: float = 0.8  # the chance that a child has two parents
    mutation: float = 0.05  # the chance that any one bit flips
    generations: int = 300


class Encoding(Protocol):
    def first(self, count: int, random: Generator) -> Individuals: ...

    def crossed(
        self, mothers: Individuals, fathers: Individuals, random: Generator
    ) -> Individuals: ...

    def mutated(self, children: Individuals, rate: float, random: Generator) -> Individuals: ...


class Population:
    """Score its `newcomers`, pass the scores to `advance`, and repeat.

    A blind population is random search: its newcomers owe nothing to the others.
    """

    def __init__(
        self, encoding: Encoding, settings: Settings, seed: int, *, is_blind: bool = False
    ) -> None:
        self.encoding, self.settings, self.is_blind = encoding, settings, is_blind
        self.random = numpy.random.default_rng(abs(seed))
        self.newcomers = encoding.first(settings.population, self.random)
        self.fittest, self.scores = self.newcomers[:0], numpy.empty(0)
        self.history: list[float] = []  # the best score of each generation
        self.runs = 0

    @property
    def is_done(self) -> bool:
        return len(self.history) == self.settings.generations or self.history[-1:] == [0]

    def advance(self, scores: Scores) -> None:
        self.runs += len(scores)
        self._select(scores)
        self.history.append(float(self.scores[0]))
        if not self.is_done:
            self.newcomers = self._breed(self.settings.population - len(self.fittest))

    def _select(self, scores: Scores) -> None:
        """A newcomer wins a tie, so that the population can drift across a plateau."""
        size = self.settings.population
        kept = min(max(round(self.settings.selection * size), 1), size - 1)
        scores = numpy.concatenate([scores, self.scores])
        order = scores.argsort(kind="stable")[:kept]
        self.fittest = numpy.concatenate([self.newcomers, self.fittest])[order]
        self.scores = scores[order]

    def _breed(self, count: int) -> Individuals:
        encoding, random = self.encoding, self.random
        if self.is_blind:
            return encoding.first(count, random)
        mothers, fathers = random.integers(len(self.fittest), size=(2, count))
        fathers = numpy.where(random.random(count) < self.settings.crossover, fathers, mothers)
        children = encoding.crossed(self.fittest[mothers], self.fittest[fathers], random)
        return encoding.mutated(children, self.settings.mutation, random)
