"""What is watched in a call, and how a suite's further columns check it."""

import pytest

import testlab as tl

UNSET = "<unset>"
SHADOWED = """
int f(int n) {
    int i = 1;
    for (int i = 0; i < n; i++) { int square = i * i; }
    if (n > 5) { int late; if (n > 6) late = n; }
    return i > 0;
}"""


def last(source, tests, **options):
    table = tl.watch(tl.from_source(source, **options), tests)
    return {name: table[name].tolist() for name in table}


def test_shadowed_names_and_variables_that_get_no_value():
    assert last(SHADOWED, [0, 6, 7]) == {
        "f.return": [1, 1, 1],
        "f.i": [1, 1, 1],
        "f.i#2": [0, 6, 7],
        "f.square": [UNSET, 25, 36],
        "f.late": [UNSET, UNSET, 7],
    }


@pytest.mark.parametrize(
    ("source", "name", "values"),
    [
        ("int f(int n) { char c; if (n) c = -2; return 0; }", "f.c", [UNSET, -2]),
        ("int f(int n) { _Bool b; if (n) b = 1; return 0; }", "f.b", [UNSET, True]),
        ("int f(int n) { double d; if (n) d = 0.5; return 0; }", "f.d", [UNSET, 0.5]),
        ("int f(int n) { int a[2]; a[n] = 4; return 0; }", "f.a", [[4, UNSET], [UNSET, 4]]),
        ('int f(int n) { char s[9] = "ab"; s[n] = 0; return 0; }', "f.s", ["", "a"]),
        ("int f(int n) { struct { int x, y; } p = {n, 2}; return 0; }", "f.p.x", [0, 1]),
        ("struct { int x; } g[2]; void f(int n) { g[1].x = n; }", "g[1].x", [0, 1]),
        ("int f(register int n) { n += 2; return 0; }", "f.n", [2, 3]),
        ("int f(int n) { int d = n; return n > 0 ? f(n - 1) : 0; }", "f.d", [0, 1]),
        ("int g(int k) { return k; } int f(int n) { return n && g(7); }", "g.k", [UNSET, 7]),
        ("void exit(int); int f(int n) { int x = 5; if (n) exit(3); return 0; }", "f.x", [5, 5]),
        ("void exit(int); int f(int n) { if (n) exit(3); return 0; }", "f.exit", [UNSET, 3]),
        ('int puts(const char *); void f(int n) { if (n) puts("hi"); }', "f.stdout", ["", "hi\n"]),
        ("int test; void f(int n) { test = n; }", "global.test", [0, 1]),
        ("int f(int n) { int x = 1; if (n) goto end; x = 2; end: return 0; }", "f.x", [2, 1]),
    ],
)
def test_a_last_value(source, name, values):
    assert last(source, [0, 1], entry="f")[name] == values


def test_a_static_lasts_from_call_to_call_but_not_from_test_to_test():
    source = "void g(void) { static int s; int a = ++s; } void f(int n) { if (n) g(); }"
    tests = [{"test": name, "n": n} for name, n in zip("aaab", (1, 0, 1, 1), strict=True)]
    assert last(source, tests) == {"g.s": [1, 1, 2, 1], "g.a": [1, UNSET, 2, 1]}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_checks_survive_a_file(suffix, tmp_path):
    program = tl.from_source(
        'int f(int n) { int a[2]; char s[8] = "=1"; double d; a[n] = 4; if (n) d = 0.1; return 0; }'
    )
    suite = tl.rank(tl.mutate(program, "CRP"), [0, 1]).record(["f.a", "f.s", "f.d"])
    suite.save(tmp_path / f"suite{suffix}")
    assert program.suite(tmp_path / f"suite{suffix}") == suite == program.suite(suite.to_pandas())
    assert suite[0].calls[0].checks == {"f.a": [4, UNSET], "f.s": "=1", "f.d": UNSET}


def test_a_typed_column_kills_only_where_it_is_filled(tmp_path):
    (tmp_path / "t.csv").write_text("My tests\nN;F.Square\n3;4\n2;\n0;unset\n")
    mutants = tl.mutate(tl.from_source(SHADOWED), "AOR").where(replacement="i - i")
    for engine in ("schemata", "compile", "patch"):
        assert tl.run(mutants, tmp_path / "t.csv", engine=engine)[0].replace("-", ".") == "K.."
    matrix = tl.run(mutants, tmp_path / "t.csv")
    assert "leaves `f.square` as `0`, where the test expects `4`" in matrix.explain(0).summary
    matrix.save(tmp_path / "m.json")
    assert tl.load_matrix(tmp_path / "m.json").suite == matrix.suite
    bench = tl.workbench(mutants, matrix.suite)
    assert (bench.matrix.suite, bench.matrix.score) == (matrix.suite, 1)


def test_the_original_must_pass_its_checks():
    with pytest.raises(tl.OriginalFailsError, match=r"left f\.square as 4, but 9 was expected"):
        tl.run(tl.mutate(tl.from_source(SHADOWED)), [{"n": 3, "f.square": 9}])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("f.totl", r"Did you mean 'f\.total'"),
        ("f.p", "pointer's value differs"),
        ("f.big", "more than 32 elements"),
        ("f.s", r"such as f\.s\.x"),
    ],
)
def test_a_column_that_cannot_be_checked_says_why(column, message):
    program = tl.from_source("int f(int n) { int total, *p, big[99]; struct { int x; } s; }")
    with pytest.raises(tl.SuiteError, match=message):
        program.suite([{"n": 1, column: 1}])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_unset_field_of_a_struct_that_leaves_the_call_is_unset(compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    source = """struct lamp { _Bool on; int watts; unsigned colour : 3; } kept;
        struct lamp f(int n, struct lamp *out) {
            struct lamp lamp;
            lamp.colour = 5;
            if (n) { lamp.on = 1; lamp.watts = 40; }
            return *out = kept = lamp;
        }"""
    blank = [{"on": 0, "watts": 0, "colour": 0}]
    found = last(source, [(0, blank), (1, blank)])
    for name in ("f.return", "kept"):
        assert found[f"{name}.on"] == [UNSET, True]
        assert found[f"{name}.watts"] == [UNSET, 40]
        assert found[f"{name}.colour"] == [5, 5]
    assert found["f.out.on"] == [[UNSET], [True]]
    assert found["f.out.colour"] == [[5], [5]]
