"""The genetic algorithm. It knows neither what an individual is, nor how one is scored."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy
from numpy.random import Generator
from numpy.typing import NDArray

Individuals = NDArray[Any]  # along its first axis
Scores = NDArray[numpy.float64]  # lower is fitter, and 0 meets the target
Scorer = Callable[[Individuals], Scores]


def genetic_algorithm(
    children: Individuals,
    fitness: Scorer,
    encoding: "Encoding",
    settings: "Settings",
    random: Generator,
) -> Iterator["Generation"]:
    """Let the fittest live on and breed, until one has a fitness of 0 (An and Zhang, 2016).

    `children` is the first generation. This example looks for 40 bits that are all 0.

    >>> bits, random = Bits(40), numpy.random.default_rng(0)
    >>> ones = lambda individuals: individuals.sum(axis=1)
    >>> *_, last = genetic_algorithm(bits.first(100, random), ones, bits, Settings(), random)
    >>> int(last.parents[0].sum())  # the ones that are left in the fittest
    0
    """
    parents, scores = children[:0], numpy.empty(0)  # none yet
    for _ in range(settings.generations):
        # Select. A child wins a tie, so that the population can drift where the fitness is flat.
        everyone = numpy.concatenate([children, parents])
        scores = numpy.concatenate([fitness(children), scores])
        fittest = scores.argsort(kind="stable")[: settings.survivors]
        parents, scores = everyone[fittest], scores[fittest]
        if scores[0] == 0:
            yield Generation(parents, scores, children[:0])
            return
        # Cross. A child that gets no father is a copy of its mother.
        count = settings.population - len(parents)
        mothers, fathers = random.integers(len(parents), size=(2, count))
        fathers = numpy.where(random.random(count) < settings.crossover, fathers, mothers)
        children = encoding.crossed(parents[mothers], parents[fathers], random)
        # Mutate.
        children = encoding.mutated(children, settings.mutation, random)
        yield Generation(parents, scores, children)


def random_search(
    children: Individuals,
    fitness: Scorer,
    encoding: "Encoding",
    settings: "Settings",
    random: Generator,
) -> Iterator["Generation"]:
    """The control for `genetic_algorithm`: as many children, but all of them drawn at random."""
    best, score = children[:0], numpy.array([numpy.inf])
    for _ in range(settings.generations):
        scores = fitness(children)
        if scores.min() <= score[0]:
            fittest = [scores.argmin()]
            best, score = children[fittest], scores[fittest]
        if score[0] == 0:
            yield Generation(best, score, children[:0])
            return
        children = encoding.first(settings.population - settings.survivors, random)
        yield Generation(best, score, children)


class Generation(NamedTuple):
    parents: Individuals  # those that live on, the fittest first
    scores: Scores  # of the parents
    children: Individuals  # the next generation scores these


class Settings(NamedTuple):
    """The defaults are An and Zhang's (2016)."""

    population: int = 100
    selection: float = 0.3  # the share that lives on, and breeds
    crossover: float = 0.8  # the chance that a child has two parents
    mutation: float = 0.05  # the chance that any one bit flips
    generations: int = 300

    @property
    def survivors(self) -> int:
        """There is always at least one parent, and room for at least one child."""
        return min(max(round(self.selection * self.population), 1), self.population - 1)


class Encoding(Protocol):
    """What an individual is: how to make some, to cross them and to mutate them."""

    def first(self, count: int, random: Generator) -> Individuals: ...

    def crossed(
        self, mothers: Individuals, fathers: Individuals, random: Generator
    ) -> Individuals: ...

    def mutated(self, children: Individuals, rate: float, random: Generator) -> Individuals: ...


class Bits:
    """The classic encoding: an individual is a row of bits."""

    def __init__(self, length: int) -> None:
        self.length = length

    def first(self, count: int, random: Generator) -> Individuals:
        return random.random((count, self.length)) < 0.5

    def crossed(self, mothers: Individuals, fathers: Individuals, random: Generator) -> Individuals:
        """Each child is its mother up to a random point, and its father from there on."""
        points = random.integers(1, max(self.length, 2), (len(mothers), 1))
        return numpy.where(numpy.arange(self.length) < points, mothers, fathers)

    def mutated(self, children: Individuals, rate: float, random: Generator) -> Individuals:
        """Each bit flips with the chance `rate`."""
        flipped: Individuals = children ^ (random.random(children.shape) < rate)
        return flipped
