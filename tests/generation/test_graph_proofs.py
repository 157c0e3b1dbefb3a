"""What the graphs alone rule out, a caller in plain C cannot do."""

import subprocess

import pytest

import testlab as tl
from testlab.generation.coverage.criteria import FunctionGoals, statements
from testlab.generation.coverage.structure import Structure
from testlab.generation.generate import requirements_of

HIDDEN = "#include <stdlib.h>\n#include <stdio.h>\nstatic void hidden(void) { _Exit(42); }\n"
MAIN = "int main(void) { set(); return f(1); }"


def reasons(program, function):
    goals = statements(FunctionGoals(function, program.graphs[function]))
    return {Structure(program).rules_out(goal.options[0][0]) for goal in goals}


@pytest.mark.needs("gcc")
@pytest.mark.parametrize(
    "code",
    [
        """static void (*handler)(void); void set(void) { handler = hidden; }
        int f(int k) { if (handler) handler(); return k; }""",
        """static struct { void (*run)(void); } table[1]; void set(void) { table->run = hidden; }
        int f(int k) { if (table->run) table->run(); return k; }""",
        "void set(void) { atexit(hidden); } int f(int k) { exit(k); }",
        """static void done(int *p) { hidden(); } void set(void) {}
        int f(int k) { int y __attribute__((cleanup(done))); return k; }""",
        """static void done(int *p) { hidden(); } void set(void) {}
        int f(int k) { __attribute__((cleanup(done))) int y = k; return y; }""",
        """int puts(const char *s) { hidden(); return 0; } void set(void) {}
        int f(int k) { printf("text\\n"); return k; }""",
    ],
)
def test_a_function_that_runs_is_not_called_dead(code, tmp_path):
    (tmp_path / "whole.c").write_text(HIDDEN + code + MAIN)
    subprocess.run(["gcc", "-w", "whole.c", "-o", "whole"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "whole"], check=False).returncode == 42
    assert reasons(tl.from_source(HIDDEN + code, entry="f"), "hidden") == {""}


def test_a_function_that_nothing_can_call_is():
    program = tl.from_source(HIDDEN + "int main(void) { return 0; }")
    assert reasons(program, "hidden") == {"nothing calls hidden"}


@pytest.mark.parametrize(("call", "is_ruled_out"), [("again(0)", False), ("abs(k)", True)])
def test_the_entry_may_be_called_again_through_a_pointer(call, is_ruled_out):
    source = f"""#include <stdlib.h>
        int (*again)(int); int f(int k) {{ if (k) return {call}; return 0; }}"""
    structure = Structure(tl.from_source(source, entry="f"))
    goals = [goal for seed in range(5) for goal in requirements_of(structure, "random", seed)]
    assert any(structure.rules_out(goal.options[0][0]) for goal in goals) == is_ruled_out


def test_a_definition_that_a_pointer_reads_is_not_called_unused():
    source = "int f(int k) { int x = k, *p = &x; if (k != k) return x; return *p; }"
    (goal,) = tl.generate(tl.from_source(source), "all-defs").infeasible
    assert goal.description == "x from line 1 is used by name in f"
