"""Calling C: values in and out, the same verdict every time, and containment."""

import math
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import testlab as tl

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "assert"))
NODE = "struct node { int value; struct node *next; };"


def program(source, **options):
    return tl.from_source(HEADERS + source, **options)


@pytest.mark.parametrize(
    ("source", "arguments", "result"),
    [
        ("unsigned long f(unsigned long n) { return n + 1; }", [2**64 - 2], 2**64 - 1),
        ("float f(float x, double y) { return x * y; }", [1.5, 3], 4.5),
        ("char f(char c) { return c + 1; }", ["a"], "b"),
        ("_Bool f(_Bool b) { return !b; }", [False], True),
        ("enum e { A, B }; int f(enum e x) { return x; }", ["B"], 1),
        ("f(c, x) char c; float x; { return c + x; }", [1, 2.5], 3),
        ("const char *f(const char *s) { return s + 1; }", ["héllo"], "éllo"),
        ("char *f(char *s) { return 0; }", [None], None),
        ('void f(char *s) { strcat(s, "!"); }', ["hi"], "hi!"),
        ("void f(int *a, int *b) { *a = *b; *b = 0; }", [1, [2]], {"a": 2, "b": [0]}),
        ("void f(int a[4]) { a[1] = a[3] + 5; }", [[7, 7]], [7, 5]),
        ("void f(int a[2][2]) { a[1][0] = a[0][1]; }", [[[1, 2], [3, 4]]], [[1, 2], [2, 4]]),
        ("void f(int n, char g[n][n]) { g[1][0] = '#'; }", [2, ["ab", "cd"]], ["ab", "#d"]),
        ("int f(const char *const w[]) { return strlen(w[1]); }", [["a", "bcd"]], 3),
        ("int *f(int n) { int *p = malloc(99); p[0] = p[1] = n; return p; }", [4], [4, 4]),
        ('void f(int n) { printf("%d\\n", n); }', [3], "3\n"),
        (
            "typedef struct { const int k; unsigned b : 2; char s[4]; } T; T f(T t) { return t; }",
            [(1, 3, "ab")],
            {"k": 1, "b": 3, "s": "ab"},
        ),
        (
            NODE + "struct node *f(struct node *l) { return l->next; }",
            [{"value": 1, "next": {"value": 2, "next": None}}],
            {"value": 2, "next": None},
        ),
        (
            NODE + "void f(struct node *l) { l->next = l; }",
            [{"value": 1, "next": None}],
            {"value": 1, "next": "<seen before>"},
        ),
        ("int f(int a) { return a + 1; }", [2**31 - 1], -(2**31)),
        ("double f(double x) { return 1 / x; }", [0], math.inf),
        ("int f(void) { int a[2]; return &a[2] - a; }", [], 2),
    ],
)
def test_a_call(source, arguments, result):
    assert program(source)(*arguments) == result


@pytest.mark.parametrize(
    ("statements", "ending", "reason"),
    [
        ("return 1 / (n - 1);", "crashed", "divided by zero at program.c:5"),
        ("int a[2] = {1}, i = 0; a[i++] %= n - 1;", "crashed", "divided by zero"),
        ("return (-2147483647 - n) / -1;", "crashed", "smallest integer"),
        ("return n << 32;", "crashed", "shifted"),
        ("int a[3]; return a[n - 2];", "crashed", "out of bounds"),
        ("int a[n][n]; return a[0][n];", "crashed", "out of bounds"),
        ("return p[2];", "crashed", "out of bounds"),
        ("int *q = malloc(4); return q[1];", "crashed", "out of bounds"),
        ("int *q; return *q;", "crashed", "uninitialised pointer"),
        ("return strlen((char *)(long)n);", "crashed", "pointer"),
        ('*(char *)"text" = 0;', "crashed", "cannot be changed"),
        ("free(p); free(p);", "crashed", "freed"),
        ("assert(!n);", "crashed", "assertion"),
        ("abort();", "crashed", "abort"),
        ("return f(n, p) + 1;", "crashed", "stack"),
        ("for (;;) ;", "over budget", "steps"),
        ("l: goto l;", "over budget", "steps"),
        ("while (getchar() != 'x') ;", "over budget", "steps"),
        ('for (;;) printf("%9999d", n);', "over budget", "output"),
        ("for (;;) *(char *)malloc(1 << 20) = 1;", "crashed", "null"),
    ],
)
def test_an_abnormal_ending(statements, ending, reason):
    faulty = program(f"int f(int n, int *p) {{ {statements} }}")
    result = faulty.run(1, [1, 2])
    assert result.ending == ending
    assert reason in result.reason


def test_a_call_that_gives_no_result_raises():
    with pytest.raises(tl.RunError, match=r"f called exit\(3\)"):
        program("int f(void) { exit(3); }")()
    with pytest.raises(tl.RunError, match="f divided by zero"):
        program("int f(int n) { return 1 / n; }")(0)


@pytest.mark.parametrize("isolating", ["", 'fclose(fopen("/dev/null", "r"));'])
def test_main_has_arguments_input_and_a_status(isolating):
    echo = program(f"""int main(int argc, char **argv) {{
        char line[9]; {isolating}
        printf("%s|%s", argv[argc - 1], fgets(line, 9, stdin));
        fprintf(stderr, "not behaviour");
        return argv[argc] ? 0 : 256 + argc;
    }}""")
    result = echo.run(["a", "b c"], stdin="one\ntwo\n")
    assert (result.stdout, result.status) == ("b c|one\n", 3)


@pytest.mark.parametrize(
    "statements",
    [
        "return ++global;",
        "static int calls; return ++calls;",
        "static char big[9 << 20]; return ++big[5];",
        "return rand();",
        "return getchar();",
        "ungetc('x', stdin); return feof(stdin);",
        'static char s[] = "a b"; int was = !strtok(NULL, " "); strtok(s, " "); return was;',
        'FILE *old = fopen("note", "r"); fclose(fopen("note", "w")); return !old;',
    ],
)
def test_every_test_starts_afresh(statements):
    results = program(f"int global; int f(void) {{ {statements} }}").results([(), (), ()])
    assert results[0].ending == "returned"
    assert results[0] == results[1] == results[2]


def test_calls_of_one_test_share_state_and_outputs_are_observed():
    counter = program(
        'int total; void add(int n) { total += n; printf("%d;", n); }', outputs="total"
    )
    (both,) = counter.results([{"test": "t", "n": 2}, {"test": "t", "n": 3}])
    assert both.calls == ({"total": 2, "stdout": "2;"}, {"total": 5, "stdout": "3;"})


def test_a_global_counts_only_when_named():
    source = "int last; int main(void) { last = 1; return 0; }"
    for outputs, row in (((), "."), (["last"], "K")):
        mutants = tl.mutate(program(source, outputs=outputs), "SDL")[:1]
        assert list(tl.run(mutants, [{}])) == [row]


def test_reals_are_compared_within_the_tolerance_and_nan_equals_nan():
    for tolerance, row in ((1e-9, "K."), (0.2, "..")):
        scaled = program("double f(double x) { return x * 2.0; }", tolerance=tolerance)
        assert tl.run(tl.mutate(scaled, "CRP"), [1.0, math.nan])[0] == row


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ("int f(){} int g(){}", {}, tl.LabError, "choices are: f, g"),
        ("int f(){}", {"entry": "h"}, tl.LabError, "Unknown entry 'h'.*: f"),
        ("int n; int f(){}", {"outputs": "m"}, tl.LabError, "Unknown output 'm'"),
        ("int f(void *p){}", {}, tl.UnsupportedError, "pointer to void.*`p`"),
        ("int f(FILE *p){}", {}, tl.UnsupportedError, "opaque type"),
        ('int f(){ system("rm x"); }', {}, tl.UnsupportedError, "c:5:10.*Remove `system`"),
        ("int g(); int f(){ return g(); }", {}, tl.CompileError, "c:5:26.*nothing defines `g`"),
        ('int f(){ prinf("a"); }', {}, tl.CompileError, "Did you mean `printf`"),
        ("int rename(char *s){}", {}, tl.CompileError, "library has its own `rename`"),
        ("int f(){}", {"tolerance": -1}, tl.LabError, "tolerance"),
    ],
)
def test_what_cannot_be_run_is_explained(source, options, error, message):
    with pytest.raises(error, match=message):
        program(source, **options)()


def test_the_original_must_pass_first():
    source = "#include <time.h>\nint f(int n) { return n == 3 ? time(0) : 6 / n; }"
    mutants = tl.mutate(program(source), "ROR")
    tests = [(0,), {"n": 1, "expected": 5}, {"n": 2, "expected": 3}, (3,)]
    with pytest.raises(tl.OriginalFailsError, match="fails 3 of 4 tests") as caught:
        tl.run(mutants, tests)
    assert caught.value.failures["t2"] == "returned 6, but 5 was expected"
    assert "two runs" in caught.value.failures["t4"]
    matrix = tl.run(mutants, tests, skip_failing=True)
    assert (matrix.suite.names, matrix.skipped) == (("t3",), caught.value.failures)
    with pytest.raises(tl.OriginalFailsError):
        tl.run(mutants, [(0,)], skip_failing=True)


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ('int sum; sum += 7; printf("%d", sum);', "never set"),
        ("while (getchar() != 10) {}", "input ends"),
        ('long n = 1l << 40;\nscanf("%ld", n);', "program.c:6: `%ld` has an argument of the wrong"),
        ("long n = 1l << 40;\nreturn *(int *)n;", "at program.c:6"),
        ("abort();", "let the test expect an abort"),
    ],
)
def test_a_beginners_slip_gets_a_hint(body, hint):
    mutants = tl.mutate(program(f"int main(void) {{ {body} }}"), "SDL")
    with pytest.raises(tl.OriginalFailsError, match=hint):
        tl.run(mutants, [{"stdin": "7", "expected": "7"}])


def test_overrunning_a_callers_array_is_a_crash():
    source = "void g(char *s) { int c; while ((c = getchar()) > 0) *s++ = c; }"
    mutants = tl.mutate(program(source + "int main() { char s[80]; g(s); }"), "ROR")
    assert list(tl.run(mutants.where(replacement="1"), ["abc"])) == ["C"]


def test_the_clock_stops_a_mutant_that_hangs_in_the_library():
    source = "#include <unistd.h>\nint f(int n) { if (n) pause(); return 0; }"
    mutants = tl.mutate(program(source), "UOI").where(replacement="!n")
    assert list(tl.run(mutants, [(0,)])) == ["T"]


@pytest.mark.parametrize("request_", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_file(tmp_path, request_):
    (tmp_path / "wait.c").write_text("#include <unistd.h>\nint f(int n) { pause(); return n; }")
    (tmp_path / "tests.csv").write_text("n\n1\n2\n3\n")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "testlab", "run", "wait.c", "--tests", "tests.csv"]
    with psutil.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        while len(workers := _workers(running)) < 2:
            assert running.poll() is None
            time.sleep(0.05)
        running.send_signal(request_)
        assert b"Traceback" not in running.communicate()[1]
    assert not any(each.is_running() for each in workers)
    assert list(scratch.iterdir()) == []


def _workers(process):
    try:
        return [each for each in process.children(recursive=True) if each.name() == "worker"]
    except psutil.NoSuchProcess:
        return []
