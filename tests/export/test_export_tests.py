"""An exported file builds with a plain compiler, and gives the engine's verdicts."""

import random
import shutil
import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.export import writing
from testlab.export.writing import export_tests
from testlab.support.errors import LabError, OriginalFailsError, UnsupportedError


def built_and_run(path, *flags, compiler=None):
    command = [*(compiler or find_compiler().command), *flags, path.name, "-lm", "-o", "tests"]
    built = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert built.returncode == 0, built.stderr
    return subprocess.run(["./tests"], cwd=path.parent, capture_output=True, errors="replace")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "exported.c"


def recorded(program, tests):
    """The tests, with a check of every variable."""
    rows, calls = [], [(test.name, call) for test in program.suite(tests) for call in test.calls]
    table = tl.watch(program, tests).to_dict("records")
    for (name, call), values in zip(calls, table, strict=True):
        rows.append({"test": name, **call.arguments, **values})
    return program.suite(rows)


def changed(program, old, new):
    """The first mutant that makes this change."""
    return next(m for m in tl.mutate(program) if (m.original, m.replacement) == (old, new))


# Agreement with the engine


@pytest.mark.parametrize("name", ["flight_mode", "window_manager", "formatter", "sort", "newton"])
def test_the_file_fails_on_exactly_the_mutants_that_the_oracle_kills(name, path):
    program, chance = tl.load(name), random.Random(1)
    matrix = tl.run(chance.sample(list(tl.mutate(program)), 30), program.suite()[:25])
    rows = zip(matrix.mutants, matrix, strict=True)
    calm = [mutant for mutant, row in rows if not set(row) & set("CT")]
    ranking = tl.rank(matrix)
    suite = ranking.record(ranking.variables)
    export_tests(program, suite, path)
    assert built_and_run(path).stdout == f"{len(suite)} passed, 0 failed\n"
    small = [(mutant, [name]) for mutant in calm for name in ranking.variables]
    caught = [(mutant, oracle) for mutant, oracle in small if mutant in ranking.kills(oracle)]
    missed = [pair for pair in small if pair not in caught]
    chosen = [(mutant, ranking.chosen) for mutant in calm]
    for mutant, oracle in [*chance.sample(chosen, 2), chance.choice(caught), chance.choice(missed)]:
        export_tests(mutant, suite, path, only=oracle)
        done = built_and_run(path)
        assert done.returncode == (mutant in ranking.kills(oracle)), (mutant, oracle, done.stdout)


# Each export of a program also runs the file, and refuses it unless all of its tests pass.

LOCALS = r"""
#include <stdlib.h>
#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)
struct pair { int x; double y; char name[4]; };
struct { unsigned on : 1; long wide; } state;
static int set(int *p) { return *p = 7; }
static int half(n) register n; { if (n > 2) return n / 2; if (n) return; }
static double nothing(void) {}
int f(register int n) {
    static int calls;
    int a, b = set(&a), never __attribute__((unused)), some[3], grid[2][2] = {{1}, {n}};
    register char c;
    _Bool seen, flags[2];
    float reals[2];
    struct pair p;
    char text[8];
    unsigned long big = -1ul;
    double blank = nothing();
    for (int i = 0, j; i < n; i++) for (int i = 0; i < 2; i++) some[i] = j = half(n);
    if (n == 1) { c = -2; seen = 0; p.y = reals[1] = 0.1; text[0] = 'a'; }
    SWAP(a, b);
    state.on = ++calls; state.wide = -9223372036854775807L - 1;
    if (n == 4) exit(3);
    return half(n + 3);}
"""


@pytest.mark.needs("gcc")
def test_every_kind_of_local_has_the_value_that_the_engine_saw(path):
    program = tl.from_source(LOCALS, entry="f")
    steps = [{"test": "steps", "n": n} for n in (1, 4, 2)]
    export_tests(program, recorded(program, [0, 1, 3, 4, *steps]), path)
    text = path.read_text()
    assert 'EXPECT_UNSET_INT("f.never", ' in text
    assert 'EXPECT_INT("f.exit", STATUS(), 3);' in text
    for compiler in filter(shutil.which, ["gcc", "clang"]):
        assert built_and_run(path, "-O2", compiler=[compiler]).returncode == 0


ARGUMENTS = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef struct node { int value; struct node *next; } Node;
typedef struct { const int id; char name[4]; struct { float x; } *at; int bits : 3; } Item;
typedef struct { int n; } *Handle;
Node *push(Node *list, int value) {
    Node *new = malloc(sizeof *new);
    *new = (Node){value, list};
    return new;
}
Item same(Item item, Item items[2]) { items[1].name[0] = 'z'; return item; }
void bump(int n, int k, double m[n][k], char rows[n][k], long fixed[][2]) {
    m[1][0]++, rows[0][1] = '!', fixed[0][1]--;
}
char *cut(char *text, const char **words, unsigned char *bytes) {
    text[1] = 0, bytes[0]++;
    printf("%s \n\n", words[1]);
    return *text == 'n' ? NULL : strdup(words[0]);
}
int *grow(int n) { int *a = realloc(calloc(1, 4), 40); a[n] = n; return a; }
struct point { int x, y; };
void shift(struct point *points, int *n) { points[--*n].x++; }
Handle make(int n) { Handle h = malloc(sizeof *h); h->n = n; return h; }
double odd(double x, char c) { return x / (c - '\''); }
"""
ITEM = {"id": 1, "name": "abcd", "at": {"x": 0.1}, "bits": -2}


@pytest.mark.parametrize(
    ("entry", "tests"),
    [
        ("push", [(None, 1), ({"value": 2, "next": {"value": 3, "next": None}}, 1)]),
        ("same", [(ITEM, [ITEM | {"at": None}])]),
        ("bump", [(2, 2, [[1, 2], [3, 4.5]], ["ab", "cd"], [[1, 2], [3]])]),
        ("cut", [("a*/??/\n", ["é\udcff", '"\\'], "x"), ("no", ["", "1"], [255])]),
        ("grow", [0, 2]),
        ("shift", [([(1, 2), (3, 4)], 2), ({"x": 1, "y": 2}, 1)]),
        ("make", [5]),
        ("odd", [(0, "'"), (-1, "'"), ("inf", "\\"), (1e-300, -3)]),
    ],
)
def test_every_kind_of_argument_and_result(entry, tests, path):
    program = tl.from_source(ARGUMENTS, entry=entry)
    pairs = zip(program.suite(tests), program.results(tests), strict=True)
    expecting = [test.arguments | {"expected": result.calls[0]} for test, result in pairs]
    export_tests(program, recorded(program, tests) + expecting, path)
    assert path.read_text().count("static void test_") == 2 * len(tests)


def test_main_has_arguments_input_a_status_a_clock_and_a_folder_of_its_own(path):
    source = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <time.h>
    void bye(void) { printf("bye %d %d\n", rand() % 10, __LINE__); }
    int main(int argc, char **argv) {
        int n = 0, steady = time(0) - time(0);
        size_t room = 1;
        char *line = malloc(room);
        getline(&line, &room, stdin);
        atexit(bye);
        printf("%s %d  \n", argv[argc - 1], fopen("made", "r") != 0);
        fclose(fopen("made", "w"));
        if (scanf("%d", &n) == 1) exit(n);
    }"""
    program = tl.from_source(source)
    tests = [{"args": ["a b", "7"], "stdin": "title\n258"}, {"args": [], "stdin": ""}]
    export_tests(program, [*recorded(program, tests), tests[0] | {"status": 2}], path)
    assert built_and_run(path).returncode == 0
    assert {each.name for each in path.parent.iterdir()} == {"exported.c", "tests"}


# The copy of the program


def test_the_source_keeps_its_bytes_and_its_names_clash_with_nothing(tmp_path, path):
    kept = (
        b"/* caf\xe9 */\r\n#define EXPECT_INT 3\r\n#define size )\r\n"
        b"static int dup(int n) {  return n+n;  }\r\nint fork, result, test_t1;\r\n"
        b"int abs(int n) { return n; } // as typed\r\n"
    )
    (tmp_path / "a.c").write_bytes(b"\xef\xbb\xbf" + kept + b"int f(int n) { return abs(dup(n)); }")
    export_tests(tl.load(tmp_path / "a.c"), [{"n": -2, "expected": -4}], path)
    assert kept in path.read_bytes()


def test_several_files_become_one(tmp_path, path):
    files = {
        "lib/box.h": "#pragma once\nstruct box { int count; };\nint other(struct box);\n",
        "plain.h": '#include "lib/box.h"\nenum { TWO = 2 };\n',
        "list.def": "X(1) X(2)\n",
        "a.c": '#include "plain.h"\n#define K 1\nstatic int count;\nstruct own { int a; };\n'
        "static int step(void) { return count += K; }\n"
        "int f(int n) { step(); return other((struct box){n}) + count; }\n",
        "b.c": '#include "lib/box.h"\n#include "plain.h"\n#define K 10\nstatic int count = 5;\n'
        'struct own { char b; };\n#define X(n) n,\nint table[] = {\n#include "list.def"\n};\n'
        "static int step(void) { int before = count; return count += K; }\n"
        "int other(struct box b) { return step() + b.count + table[1] * TWO; }\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    program = tl.load([tmp_path / "a.c", tmp_path / "b.c"], entry="f")
    export_tests(program, recorded(program, [100]), path)
    assert 'EXPECT_INT("f.return", result, 120);' in path.read_text()
    assert "#include" not in path.read_text()


# Failures

COUNT = """
int count(int n) {
    int total = 0, last;
    for (int i = 0; i < n; i++)
        total += 12 / (i + 1), last = i;
    return total;
}"""


def test_a_failure_names_the_test_the_call_the_variable_and_both_values(path):
    program, name = tl.from_source(COUNT), '100%s "*/ ??/'
    tests = [
        {"test": name, "n": 1, "count.last": 0},
        {"test": name, "n": 0, "count.last": "unset", "expected": 0},
        {"test": "bare", "n": 1},
    ]
    export_tests(changed(program, "i < n", "i <= n"), tests, path)
    done = built_and_run(path, "-trigraphs")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f"FAIL {name}, call 1: count.last: expected 0, but got 1",
        f"FAIL {name}, call 2: return: expected 0, but got 12",
        f"FAIL {name}, call 2: count.last: expected <unset>, but got 0",
        "1 passed, 1 failed",
    ]


def test_a_crash_or_an_endless_loop_fails_only_its_own_test(path):
    source = "int f(int n) { while (n == 9) ; if (n == 8) __builtin_trap(); return n; }"
    mutant = changed(tl.from_source(source), "n == 8", "n >= 8")
    export_tests(mutant, [9, 10, {"n": 1, "expected": 1}], path)
    lines = built_and_run(path, "-DTESTLAB_SECONDS=1").stdout.splitlines()
    assert lines[0] == "FAIL t1: did not end in 1 s"
    assert lines[1].startswith("FAIL t2: crashed: ")
    assert lines[2:] == ["1 passed, 2 failed"]


@pytest.mark.parametrize(
    ("tests", "only", "error", "message"),
    [
        ([1], None, LabError, r"check nothing.*\.record\(\)"),
        ([{"n": 1, "expected": 12}], [], LabError, "check nothing"),
        ([{"n": 1, "expected": 12}], "count.last", LabError, "No test checks count.last"),
        ([{"n": 1, "expected": 12}], "count.lats", LabError, "Did you mean 'count.last'"),
        ([{"n": 1, "expected": 12}], 3, LabError, "names of variables"),
        ([{"n": 1, "count.total": 5}], None, OriginalFailsError, "left count.total as 12"),
    ],
)
def test_refusals_leave_the_old_file(tests, only, error, message, path):
    path.write_text("old")
    with pytest.raises(error, match=message):
        export_tests(tl.from_source(COUNT), tests, path, only=only)
    assert path.read_text() == "old"


def test_a_file_that_does_not_build_or_does_not_pass_is_not_written(path, monkeypatch):
    source, tests = "int f(int n) { return n; }", [{"n": 1, "expected": 1}]
    clashing = tl.from_source(f"typedef int testlab_run; {source}")
    with pytest.raises(UnsupportedError, match=r"(?s)do not build.*program\.c:1.*testlab_run"):
        export_tests(clashing, tests, path)
    monkeypatch.setattr(writing, "guarded", lambda *_: {"program.c": "int f() { return 0; }"})
    with pytest.raises(UnsupportedError, match=r"(?s)not in the exported file.*but got 0"):
        export_tests(tl.from_source(source), tests, path)
    assert not path.exists()


def test_the_programs_own_file_is_never_replaced(tmp_path):
    (own := tmp_path / "count.c").write_text(COUNT)
    program = tl.load(own)
    own.write_text(f"{COUNT} /* edited since */")
    with pytest.raises(LabError, match=r"program's own count\.c"):
        export_tests(program, [{"n": 1, "expected": 12}], own)
    assert own.read_text().endswith("edited since */")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_unset_field_that_leaves_the_call_is_checked_as_unset(compiler, path):
    source = """struct lamp { _Bool on; int watts; double volts; int id; } kept;
        struct lamp f(int n, struct lamp *out) {
            struct lamp lamp;
            lamp.id = n;
            if (n > 0) { lamp.on = 1; lamp.watts = 40; lamp.volts = 1.5; }
            return *out = kept = lamp;
        }"""
    program, blank = tl.from_source(source), [{"on": 0, "watts": 0, "volts": 0, "id": 0}]
    suite = recorded(program, [(0, blank), (1, blank)])
    export_tests(program, suite, path)
    assert built_and_run(path, compiler=[compiler]).stdout == "2 passed, 0 failed\n"
    export_tests(changed(program, "n > 0", "n >= 0"), suite, path)
    printed = built_and_run(path, compiler=[compiler]).stdout
    for name in ("f.return", "f.out", "kept"):
        assert f"{name}.watts: expected <unset>, but got 40" in printed
