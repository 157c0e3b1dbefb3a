"""Support code is plain C. It still starts afresh, stays contained, and gives steady verdicts."""

import pytest

import testlab as tl
from testlab.c.source import File, Sources
from testlab.c.unit import translate


def with_support(code, support, *, header="", entry="f"):
    includes = '#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include "lib.h"\n'
    files = File("lib.c", includes + support), File("lib.h", header)
    sources = Sources((File("program.c", includes + code),), support=files)
    return tl.Program(sources, translate(sources), entry)


def returned(program, tests):
    return [result.reason or result.calls[0]["return"] for result in program.results(tests)]


def cells(program, operators, original, replacement, tests, engine="schemata"):
    mutant = tl.mutate(program, operators).where(original=original, replacement=replacement)[0]
    return tl.run(mutant, tests, engine=engine).rows[mutant.id]


def test_its_state_is_fresh_for_each_test_without_a_new_process():
    program = with_support(
        "int f(int n) { return next() + n; }",
        "static int zeroed, given = 5;\n"
        "int next(void) { static int calls; return ++zeroed + ++given + ++calls; }",
    )
    assert returned(program, [0, 0, 10]) == [8, 8, 18]
    assert not program.runner.executable.isolated


def test_it_calls_the_program_and_shares_its_variables():
    program = with_support(
        "int level = 1; int read(void) { return 100; } int f(int n) { level += n; return ask(); }",
        "int read(void); int ask(void) { extern int level; return read() + level++; }",
    )
    assert returned(program, [1, 1, 5]) == [102, 102, 106]


def test_constructors_and_destructors_run_in_each_test():
    program = with_support(
        'int main(void) { printf("%s ", word()); }',
        "static char *text;\nstatic void start(void) __attribute__((constructor));\n"
        'static void start(void) { text = strdup("b"); printf("a "); }\n'
        '__attribute__((destructor(200))) static void end(void) { free(text); printf("c"); }\n'
        "char *word(void) { return text; }",
        header="char *word(void);",
        entry="main",
    )
    assert [result.stdout for result in program.results([{}, {}])] == ["a b c"] * 2


def test_it_shares_the_heap_and_what_it_holds_is_no_leak():
    program = with_support(
        "int f(int n) { int *own = malloc(4), *given = make(); int got = *given; free(given);\n"
        "  if (n > 5) keep(own); else free(own); return got; }",
        "static int *kept; void keep(int *p) { kept = p; }\n"
        "int *make(void) { int *p = malloc(4); memset(p, 0xFE, 4); return p; }",
        header="int *make(void); void keep(int *);",
    )
    assert cells(program, "ROR", "n > 5", "n <= 5", [1, 9]) == ".."
    assert cells(program, "SDL", "free(given);", ";", [1, 9]) == "CC"


@pytest.mark.parametrize(
    ("call", "ending"),
    [
        ("exit(3)", "exited"),
        ("abort()", "crashed"),
        ('system("true")', "crashed"),
        ("for (;;);", "over budget"),
    ],
)
def test_its_endings_cost_only_one_test(call, ending):
    program = with_support(
        "int f(int n) { if (n > 5) leave(); return n; }", f"void leave(void) {{ {call}; }}"
    )
    letter = {"exited": "K", "crashed": "C", "over budget": "T"}[ending]
    assert cells(program, "ROR", "n > 5", "n != 5", [5, 1, 5]) == f".{letter}."


def test_it_reads_a_tests_input_and_data_files(tmp_path):
    (tmp_path / "base.txt").write_text("40")
    (tmp_path / "f.c").write_text("int ask(void); int f(int n) { return ask() + n; }")
    (tmp_path / "lib.c").write_text(
        '#include <stdio.h>\nint ask(void) { int a, b; FILE *file = fopen("base.txt", "r");\n'
        '  fscanf(file, "%d", &a); scanf("%d", &b); fclose(file); return a + b; }'
    )
    program = tl.load(tmp_path / "f.c", support=[tmp_path / "lib.c"])
    assert program(1, stdin="2") == 43


def test_its_files_are_the_tests_own(tmp_path):
    path = tmp_path / "log.txt"
    program = with_support(
        'int f(int n) { FILE *log = open_log(); fprintf(log, "%d", n); return fclose(log); }',
        f'FILE *open_log(void) {{ return fopen("{path.name}", "w"); }}\n'
        f'__attribute__((constructor)) static void start(void) {{ remove("{path}"); }}',
        header="FILE *open_log(void);",
    )
    path.write_text("mine")
    assert program.run(7).files["log.txt"] == "7"
    assert path.read_text() == "mine"


@pytest.mark.parametrize("engine", ["schemata", "compile"])
@pytest.mark.parametrize(
    ("operators", "original", "replacement"),
    [("CRP", "3", "2"), ("SDL", "text[2] = 0;", ";"), ("ROR", "n > 0", "n < 0")],
    ids=["short", "unset", "freed"],
)
def test_its_reads_of_a_bad_string_always_show(operators, original, replacement, engine):
    program = with_support(
        "int f(int n) { int size = 3; char *text = malloc(size), *list[] = {text};\n"
        "  text[0] = 'a'; text[1] = 'b'; if (size > 2) text[2] = 0;\n"
        "  if (n > 0) free(text); return is_ab(list); }",
        "int is_ab(char **list) { char *s = *list; return s[0] == 'a' && s[1] == 'b' && !s[2]; }",
    )
    assert cells(program, operators, original, replacement, [-1, -2], engine) == "KK"
