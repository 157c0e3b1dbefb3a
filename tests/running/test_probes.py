"""A new probe needs nothing but a class, and probes combine by being listed."""

from collections import Counter

import pytest

import testlab as tl
from testlab.c import libc, tree
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches
from testlab.running.batch import Batch, Job
from testlab.running.native.probes.guards import LastValueGuards
from testlab.running.native.probes.probe import Probe
from testlab.running.native.probes.tracer import Numbering, Tracer
from testlab.running.native.runtime_cache import RUNTIME
from testlab.running.runner import Runner

TRIANGLE = """int dots(int n) {
    int count = 0;
    for (int row = 1; row <= n; row++)
        for (int column = 0; column < row; column++)
            count++;
    return count;
}"""


class Passes(Probe):
    """Logs the line of a loop on each pass."""

    def entering(self, writer, function):
        loops = [node for node in function.walk() if isinstance(node, tree.Loop)]
        self.lines = {loop.body: loop.origin.extent.line for loop in loops}
        return ""

    def statement(self, writer, node, text):
        if node in self.lines:
            return f"{writer.log.entry(self.lines[node])}; {text}"
        return text


class Returns(Probe):
    def leaving(self, writer, result):
        if result is None:
            return writer.log.entry("nothing") + ";"
        return writer.log.entry(writer.function.name, result.name, result.type) + ";"


class Brackets(Probe):
    """Logs its name at the start and at the end of each function and each product."""

    def __init__(self, name):
        self.name = name

    def entering(self, writer, function):
        return writer.log.entry(f"<{self.name}") + ";"

    def leaving(self, writer, result):
        return writer.log.entry(f"{self.name}>") + ";"

    def expression(self, writer, node, text):
        if isinstance(node, tree.Binary) and node.operator == "*":
            return f"({writer.log.entry(self.name)}, {text})"
        return text


def logs(source, probes, tests):
    program = tl.from_source(source, entry="f" if " f(" in source else None)
    runner = Runner(program, probes)
    return [runner.executable.log.read(run.events) for run in runner.record(program.suite(tests))]


def test_a_probe_counts_the_passes_of_each_loop():
    found = logs(TRIANGLE, [Passes()], list(range(6)))
    for n, log in enumerate(found):
        assert Counter(entry.label for entry in log) == Counter({3: n, 4: n * (n + 1) // 2})


def test_each_kind_of_number_comes_back_whole():
    source = """static unsigned long big(void) { return -1ul; }
        static float half(int n) { return n / 2.0; }
        static void idle(int n) { if (n) return; }
        static char *none(void) { return 0; }
        long f(int n) { big(); half(n); idle(n); idle(0); none(); return -(1l << 62) - n; }"""
    assert logs(source, [Returns()], [3]) == [
        [
            ("big", 2**64 - 1),
            ("half", 1.5),
            ("nothing", 0),
            ("nothing", 0),
            ("none", 0),
            ("f", -(2**62) - 3),
        ]
    ]


def test_the_first_probe_is_the_innermost():
    (log,) = logs("int f(int n) { return n * n; }", [Brackets("a"), Brackets("b")], [2])
    assert [entry.label for entry in log] == ["<b", "<a", "b", "a", "a>", "b>"]


def test_a_static_initialiser_gets_no_probe():
    (log,) = logs("int f(int n) { static int six = 2 * 3; return six; }", [Brackets("a")], [2])
    assert [entry.label for entry in log] == ["<a", "a>"]


def test_a_crash_keeps_what_was_logged_and_the_next_test_starts_afresh():
    source = "static int id(int n) { return n; } int f(int n) { return 6 / id(n); }"
    assert logs(source, [Returns()], [0, 2]) == [[("id", 0)], [("id", 2), ("f", 3)]]


def test_a_new_probe_combines_with_all_the_others():
    program = tl.from_source(TRIANGLE)
    mutants = tl.mutate(program, "ROR").where(original="row <= n", replacement="row < n")
    switches = Switches(mutants)
    tracer = Tracer(Numbering(program.graphs))
    runner = Runner(
        program, [Metamutant(switches), Passes(), Returns(), tracer, LastValueGuards(program)]
    )
    batch = Batch.to_record(program.pack(program.suite([4])))
    records = runner.replay(batch, [Job(batch.every_test, number) for number in (0, 1)])
    for record, rows, result in zip(records, (4, 3), (program(4), mutants[0](4)), strict=True):
        log = runner.executable.log.read(record.events)
        assert [entry.label for entry in log].count(3) == rows
        assert log[-1] == ("dots", result)


def test_a_full_log_is_an_error():
    with pytest.raises(tl.LabError, match="filled its log, which holds 1,048,576 entries"):
        logs(TRIANGLE, [Passes()], [1500])


def test_a_struct_cannot_be_logged():
    source = "struct s { int n; }; struct s f(int n) { struct s s = {n}; return s; }"
    with pytest.raises(tl.LabError, match="`struct s` is neither"):
        logs(source, [Returns()], [1])


def test_the_runtime_declares_every_checked_stand_in():
    header = (RUNTIME / "testlab.h").read_text()
    assert [name for name in libc.CHECKED if f"{libc.stand_in(name)}(" not in header] == []
