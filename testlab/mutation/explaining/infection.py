"""Find out whether a test infects: note what each execution of a change gives, and compare.

The original and the mutant run in one metamutant, so their addresses agree. An expression without
side effects is judged by its value alone. Anything else is judged by the state that it leaves too:
the variables, what they point to, the streams, and the next node.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from testlab.c import libc, types
from testlab.c.arithmetic import constant_value
from testlab.c.effects import has_effects
from testlab.c.helpers import Helper
from testlab.c.printer import Printer
from testlab.c.rewriting import with_parts
from testlab.c.tree import Call, Expression, Node, Statement, Unary
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.sites import Sites
from testlab.mutation.schemata import reach
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches, conversion
from testlab.programs.original import Original
from testlab.programs.program import Program
from testlab.running.batch import Job
from testlab.running.native.build import build
from testlab.running.native.probes.tracer import Probes, Tracer, Variable, describe
from testlab.running.runner import Runner
from testlab.support.system import Threads, progress

VALUE = "(value)"  # as the function of a variable: it is the value of a changed expression
_TO_RUN = str.maketrans(dict.fromkeys("KCTri", "-") | {".": "?"})


class Watch:
    """A traced metamutant that can take notes on the change of any of its mutants."""

    def __init__(self, program: Program, mutants: Iterable[Mutant]) -> None:
        own = with_own_trees(mutants)
        self.switches = Switches(own)
        self.probes = Probes(program.graphs, first=len(self.switches.probes))
        self.sites: dict[str, int] = {}
        self.watchers: dict[Node, set[int]] = defaultdict(set)
        self.changes: dict[
            Node, tuple[Sites, Node]
        ] = {}  # the original's node for each watched one
        self.regions: dict[int, list[Node]] = {}  # the statements of a site
        self._numbers: dict[object, int] = {}
        for mutant in own:
            is_switched = mutant.id in self.switches.numbers and mutant.operator != "DSA"
            if is_switched and mutant.sites:
                self._add(mutant, mutant.sites)
        defined = libc.defined_names(program.units)
        writers = [
            _NoteTaker(program.sources, unit, defined, self.switches).watching(self)
            for unit in program.units
        ]
        flags = len(self.switches.probes) + len(self.probes.marks)
        self.runner = Runner(program, build(writers, program.interface, flags))

    def _add(self, mutant: Mutant, code: Sites) -> None:
        olds, nodes = list(mutant.trees), [*mutant.trees, *mutant.trees.values()]
        has_state = any(map(changes_state, nodes))
        key = *olds, has_state
        site = self._numbers.setdefault(key, 2 * len(self._numbers) + 2 + has_state)
        self.sites[mutant.id] = site
        if isinstance(olds[0], Statement):  # several statements count as one
            self.watchers[olds[0]].add(site)
            self.changes[olds[0]] = code, olds[0]
            self.regions[site] = olds
            return
        for old, new in mutant.trees.items():
            is_inside_switch = all(new is not n for _, n in self.switches.choices.get(old, ()))
            for node in (old, new) if is_inside_switch else (old,):
                self.watchers[node].add(site)
                self.changes[node] = code, old

    def job(self, row: bytes, mutant: Mutant, *, is_active: bool = True) -> Job:
        number = self.switches.numbers[mutant.id] if is_active else 0
        return Job(row, number, self.sites.get(mutant.id, 0))


class _NoteTaker(Tracer, Metamutant):
    def watching(self, watch: Watch) -> Self:
        self.watch = watch
        return self.using(watch.probes)

    def switched(self, node: Node, text: str) -> str:
        is_original = node in self.watch.changes and self.watch.changes[node][1] is node
        if node not in self.watch.watchers or (is_original and self._is_mutated):
            return text
        if isinstance(node, Statement):
            return "".join(map(self._begin_statement, sorted(self.watch.watchers[node]))) + text
        code, old = self.watch.changes[node]
        assert isinstance(old, Expression)
        is_watched = " || ".join(f"testlab_site == {n}" for n in sorted(self.watch.watchers[node]))
        begin, end = f"if ({is_watched}) testlab_begin();", f"if ({is_watched}) testlab_end"
        convert = conversion(code, old)
        if convert == "(void)" or old.type == types.VOID:
            return f"({{ {begin} {text}; {end}(&testlab_frame, 0); }})"
        type = types.INT if convert == "!!" else code.target_type(old) or types.promoted(old.type)
        spelt = str(type.unqualified())
        if not convert:
            type, spelt = types.decayed(old.type), f"__typeof__((0, {Printer().expression(old)}))"
        number = self.probes.number(old, Variable(old.origin.extent.text, type, VALUE))
        return (
            f"({{ {begin} {spelt} testlab_value = {convert}({text}); "
            f"{describe('testlab_value', type, number)} "
            f"{end}(&testlab_frame, &testlab_variable); testlab_value; }})"
        )

    def _begin_statement(self, site: int) -> str:
        inside = (each for statement in self.watch.regions[site] for each in statement.walk())
        bounds = self.bounds(map(self.probes.nodes.get, inside))
        return f"if (testlab_site == {site}) testlab_begin_statement(&testlab_frame, {bounds}); "


def with_own_trees(mutants: Iterable[Mutant]) -> list[Mutant]:
    """Replacements share nodes with each other and with the original. Copies tell them apart."""
    return [replace(m, trees={o: _copied(n) for o, n in m.trees.items()}) for m in mutants]


def _copied(node: Node) -> Node:
    """An operand may come from a node of the graph, and must not bring that node's probe along."""
    inner = (each for each in node.children() if isinstance(each, Expression))
    parts: dict[Node, Node] = {e: _copied(e) for e in inner if isinstance(node, Expression)}
    return with_parts(node, parts) if parts else copy.copy(node)


def changes_state(node: Node) -> bool:
    if isinstance(node, Unary) and node.operator == "-":
        return changes_state(node.operand)
    if isinstance(node, Call) and isinstance(getattr(node.callee, "symbol", None), Helper):
        return any(map(has_effects, node.arguments))
    return isinstance(node, Statement) or has_effects(node)


def refine(
    watch: Watch, mutants: Sequence[Mutant], rows: Sequence[str], original: Original
) -> list[str]:
    """The rows, with `-`, `r` or `i` for each `.` that can be told."""
    refined = {
        mutant.id: row.replace(".", "i") if starts_infected(mutant) else row
        for mutant, row in zip(mutants, rows, strict=True)
    }
    by_site: dict[int, list[Mutant]] = defaultdict(list)
    for mutant in mutants:
        if mutant.id in watch.sites:
            by_site[watch.sites[mutant.id]].append(mutant)

    def jobs(group: list[Mutant]) -> list[Job]:
        due = [refined[mutant.id].translate(_TO_RUN).encode() for mutant in group]
        return [
            watch.job(reach.any_of(due), group[0], is_active=False),
            *map(watch.job, due, group),
        ]

    groups = list(by_site.values())
    judge = partial(watch.runner.find_infections, original.batch)
    with Threads() as pool, progress("Explaining", len(groups), "places") as tick:
        for group, replies in zip(groups, pool.map(judge, map(jobs, groups)), strict=True):
            for mutant, reply in zip(group, replies[1:], strict=True):
                pairs = zip(refined[mutant.id], reply.decode(), strict=True)
                refined[mutant.id] = "".join([new if old == "." else old for old, new in pairs])
            tick(1)
    return list(refined.values())


def starts_infected(mutant: Mutant) -> bool:
    """Whether the mutant gives a static object another first value."""
    for old, new in mutant.trees.items():
        if mutant.sites and old in mutant.sites.static:
            assert isinstance(old, Expression)
            assert isinstance(new, Expression)
            type, values = mutant.sites.target_type(old), [*map(constant_value, (old, new))]
            if isinstance(type, types.Integer):
                values = [None if each is None else type.wrap(int(each)) for each in values]
            return None not in values and values[0] != values[1]
    return False
