"""Predicates, their conditions, and the combinations of values that short-circuiting allows.

A predicate is the test of an `if`, a loop or a `?:`, or any other whole expression of `&&` and
`||`. Its conditions are what is left when `&&`, `||` and `!` are taken away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testlab.c import rules, tree
from testlab.c.tree import Expression
from testlab.flow.graph import FlowGraph, FlowNode


class Predicate(NamedTuple):
    node: FlowNode
    expression: Expression
    conditions: tuple[Expression, ...]


class Combination(NamedTuple):
    """One way to evaluate a predicate. Conditions that it skips have no value."""

    values: dict[Expression, bool]  # in the order of evaluation
    outcome: bool


def predicates(graph: FlowGraph) -> list[Predicate]:
    """In source order. Statement expressions and code that never runs are left out."""
    statements = graph.function.body.walk()
    tests = {node.condition for node in statements if isinstance(node, tree.If | tree.Loop)}
    return [
        Predicate(node, expression, leaves(expression))
        for node in graph.nodes
        if node.syntax
        for expression in _predicates_in(node.syntax, is_test=node.syntax in tests)
    ]


def conditions(graph: FlowGraph) -> dict[Expression, FlowNode]:
    """The conditions of all predicates, each with the node that it is part of."""
    return {
        leaf: predicate.node for predicate in predicates(graph) for leaf in predicate.conditions
    }


def leaves(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case tree.Unary(operator="!"):
            return leaves(expression.operand)
        case tree.Binary(operator="&&" | "||"):
            return leaves(expression.left) + leaves(expression.right)
    return (expression,)


def _predicates_in(node: tree.Node, *, is_test: bool = False) -> Iterator[Expression]:
    inside: Sequence[tree.Node] = [*node.children()]
    match node:
        case Expression() if is_test or len(leaves(node)) > 1:
            yield node
            inside = leaves(node)
        case tree.Conditional():
            yield from _predicates_in(node.condition, is_test=True)
            inside = node.then, node.otherwise
        case tree.Declaration():
            inside = [
                declarator for declarator in node.declarators if declarator.symbol.is_automatic
            ]
        case tree.Opaque() | tree.StatementExpression():
            inside = ()
    for part in inside:
        yield from _predicates_in(part)


def combinations(expression: Expression) -> list[Combination]:
    """`a && b` has three: both true, `a` true and `b` false, and `a` false."""
    match expression:
        case tree.Unary(operator="!"):
            return [Combination(v, not outcome) for v, outcome in combinations(expression.operand)]
        case tree.Binary() if expression.operator in rules.LOGICAL:
            found, rights = [], combinations(expression.right)
            for left in combinations(expression.left):
                if left.outcome == (expression.operator == "||"):
                    found.append(left)
                else:
                    found += [Combination(left.values | v, outcome) for v, outcome in rights]
            return found
    return [Combination({expression: value}, value) for value in (True, False)]


def count_combinations(expression: Expression) -> tuple[int, int]:
    """How many make it true and how many false, without listing them."""
    match expression:
        case tree.Unary(operator="!"):
            return count_combinations(expression.operand)[::-1]
        case tree.Binary() if expression.operator in rules.LOGICAL:
            left_true, left_false = count_combinations(expression.left)
            true, false = count_combinations(expression.right)
            if expression.operator == "&&":
                return left_true * true, left_false + left_true * false
            return left_true + left_false * true, left_false * false
    return 1, 1


def independence_pairs(
    condition: Expression, table: Sequence[Combination]
) -> list[tuple[int, int]]:
    """The pairs of rows that show a condition changing the outcome on its own.

    It is true in the first and false in the second. Any other that both evaluate is the same.
    """
    rows: dict[bool | None, list[int]] = defaultdict(list)
    for index, row in enumerate(table):
        rows[row.values.get(condition)].append(index)

    def differ_only_there(a: Combination, b: Combination) -> bool:
        return all(
            b.values.get(c, value) == value or c is condition for c, value in a.values.items()
        )

    return [
        (true, false)
        for true in rows[True]
        for false in rows[False]
        if table[true].outcome != table[false].outcome
        if differ_only_there(table[true], table[false])
    ]
