"""LTL by its definition, and random formulas. A formula here is a tuple, or an atom's text."""

from functools import cache

UNARY, BINARY = ("!", "X", "F", "G"), ("U", "&", "|", "->", "U", "W", "R", "<->")


def random_formula(generator, atoms, depth):
    if depth == 0 or generator.random() < 0.1:
        return generator.choice(atoms)
    operator = generator.choice(generator.choice((UNARY, BINARY)))
    count = 1 if operator in UNARY else 2
    return operator, *(random_formula(generator, atoms, depth - 1) for _ in range(count))


def written(formula):
    if isinstance(formula, str):
        return formula
    *left, right = (f"({written(each)})" for each in formula[1:])
    return " ".join([*left, formula[0], right])


def satisfies(formula, word, loop):
    """`word` is a list of sets of atoms. After its last, it goes on from the index `loop`."""

    def future(index):
        return [*range(index, len(word)), *range(loop, len(word))]

    @cache
    def at(formula, index):
        later = future(index)
        match formula:
            case str():
                return formula == "true" or formula in word[index]
            case "!", a:
                return not at(a, index)
            case "&", a, b:
                return at(a, index) and at(b, index)
            case "|", a, b:
                return at(a, index) or at(b, index)
            case "->", a, b:
                return at(b, index) or not at(a, index)
            case "<->", a, b:
                return at(a, index) == at(b, index)
            case "X", a:
                return at(a, later[1])
            case "F", a:
                return any(at(a, j) for j in later)
            case "G", a:
                return all(at(a, j) for j in later)
            case "U" | "W" as operator, a, b:
                stop = next((j for j in later if at(b, j) or not at(a, j)), None)
                return operator == "W" if stop is None else at(b, stop)
            case "R", a, b:
                stop = next((j for j in later if at(a, j) or not at(b, j)), None)
                return stop is None or at(b, stop)
        raise AssertionError(formula)

    return at(formula, 0)
