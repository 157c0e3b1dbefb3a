"""The Promela model, state by state against the compiled program."""

import itertools
import random
import re

import pytest

import testlab as tl
from testlab.generation.spin.promela import Export, promela
from testlab.generation.spin.verifier import Verifier
from testlab.programs import conditions
from testlab.running.native.probes.watch import UNSET
from testlab.support.errors import LabError, UnsupportedError

SMALL = "a >= -2 && a <= 4 && b >= -1 && b <= 3"
PROGRAMS = {
    "control": """
        int f(int a, int b) {
            int sum = 0;
            for (int i = 0; i < a; i++) {
                int fresh;
                switch (i + b) {
                case 0: continue;
                case -1: case 2: sum += 10;
                default: switch (b) { case 3: sum--; } break;
                case 4: goto out;
                case 5: return sum;
                }
                if (i == 0) fresh = 5;
                sum ^= fresh;
            }
            do sum /= 2; while (sum > 3);
            if (b == 1) goto out;
            int late = 7;
        out:
            switch (a) { int skipped; default: sum += skipped; }
            if (a != 3) return sum + late;
        }""",
    "calls": """
        #include <stdio.h>
        #include <stdlib.h>
        #include <assert.h>
        int total = 5;
        int count(void) { static int calls = 10; return calls++; }
        char narrow(short s) { return s * 100; }
        int add(int x, int y) { total++; return x + y; }
        int same(int v) { return v; }
        void note(int n) {
            if (n == 4) exit(n);
            printf("%d %s %f\\n", 6 / n, n ? "y" : "n", n / 2.0);
        }
        int f(int a, int b) {
            int r = add(add(a, 1), b);
            if (a > 0 && count() > 9 || narrow(b) < 0 && count()) r += count();
            r = b ? same(narrow(a + 70000)) : (count(), 3);
            a < 0 || count();
            assert(a + b != 5);
            note(a);
            return abs(b) + same(r) / b;
        }""",
    "effects": """
        enum colour { RED, GREEN = -3 };
        int f(int a, int b) {
            int t[4] = {1, [2] = 3}, i = 0, j = i++, k;
            t[i++] = a--;
            k = t[t[0]] = t[0] + 1;
            t[0] = t[3] = GREEN - -b;
            k += b && ++j;
            j = a > 0 ? k-- : (i *= 2, - -i);
            k = !!a + (b > 0 && t[b + 1] > 0 || 5 / (a + 1));
            for (i = 0; i < sizeof t / sizeof t[0]; i++) t[i] <<= b;
            return t[a] + ++k + RED;
        }""",
    "structs": """
        struct point { int x; short y; };
        struct shape { struct point corner[2]; unsigned char grid[2][3]; };
        struct shape fixed = {{{1, 2}, {.y = 4}}, {{1, 2, 3}, {4, 5}}};
        struct point flip(struct point p) { return (struct point){p.y, p.x}; }
        int f(int a, int b) {
            struct shape own, copy = fixed;
            struct point q = {a, b * 20000};
            own.corner[b & 1] = flip(q);
            copy.corner[copy.corner[0].x - 1] = a > 1 ? q : own.corner[1];
            copy.grid[1][b] -= 7;
            q = copy.corner[a];
            return flip(q).y + copy.grid[a][b];
        }""",
    "limits": """
        int f(int a, int b) {
            int least = -2147483648, big = 2147483647 + a;
            unsigned u = a * 1000000007u, v = b * 1500000001u;
            _Bool flag = a & 2, never_set;
            signed char c = 126; unsigned short w = -a;
            flag++; flag -= b; c += a; w *= w;
            if (u < v || a < 3u || b < 2L) u = u / v + u % v + (u >> a + 1);
            return (least + a) / b + least % (b | 1) + (1 << 8 * a);
        }""",
}


def model_runs(export, folder):
    """For each input, each state's line and variables, which the model is made to print."""
    text = export.text
    cells = [
        f"{name}[{i}]" if length else name
        for name, length in re.findall(r"^  \w+ (\w+)(?:\[(\d+)\])?;$", text, re.MULTILINE)
        for i in range(int(length or 1))
    ]
    show = "".join(f' printf(" {cell}=%d", {cell});' for cell in cells)
    text = re.sub(r"/\* line (\d+):.*", rf'printf("\\nstate \1");{show}', text)
    # Numbering the runs keeps pan from merging them.
    count = "c_code { static int runs; now.number = ++runs; }; number > 0;"
    text = text.replace('printf("inputs:', count + 'printf("\\ninputs:')
    pan = Verifier("int number;\n" + text, ["-DPRINTF", *export.flags], folder)
    for run in pan.run("-n", "-A", "-w16").partition("(Spin Version")[0].split("inputs:")[1:]:
        inputs, *states = map(str.split, run.split("state"))
        if states:
            found = [(int(line), dict(p.split("=") for p in pairs)) for line, *pairs in states]
            yield export.inputs.test([int(each) for each in inputs]), found


def flat(name, value):
    """The model's names for the integers in a value."""
    if isinstance(value, dict):
        return [pair for field, each in value.items() for pair in flat(f"{name}_{field}", each)]
    if isinstance(value, list):
        return [pair for each in value for pair in flat(name, each)]
    return [(name, ord(value) if type(value) is str and len(value) == 1 else value)]


def assert_same_runs(program, assume, count, folder):
    export = Export(program, None, conditions.assumption(program, assume))
    runs = list(model_runs(export, folder))
    assert len({repr(test) for test, _ in runs}) == len(runs) == count
    for test, states in runs:
        trace = tl.trace(program, **test.arguments)
        if trace.result.ending == "exited" and trace[-1].text != "exit":
            states.pop()  # the exit node, which follows a call of `exit`
        assert [line for line, _ in states] == [step.line for step in trace], test
        for (_, found), step in zip(states, trace, strict=True):
            variables = {**step.variables, f"{step.function}_result": step.variables.get("return")}
            pairs = sorted((p for v in variables.items() for p in flat(*v)), key=lambda p: p[0])
            for name, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
                for i, (_, value) in enumerate(group):
                    held = found.get(name) or found.get(f"{name}[{i}]")
                    if value is UNSET and held:
                        assert int(held) & 0xFFFF == 0xFEFE, (test, step, name)
                    elif isinstance(value, int) and held:
                        assert (int(held) - value) % 2**32 == 0, (test, step, name)


@pytest.mark.needs("spin")
@pytest.mark.parametrize("name", PROGRAMS)
def test_features(name, tmp_path):
    assert_same_runs(tl.from_source(PROGRAMS[name], entry="f"), SMALL, 35, tmp_path)


@pytest.mark.needs("spin")
@pytest.mark.parametrize(
    ("name", "assume", "count"),
    [
        ("gcd", "-3 <= a && a < b && b <= 4", 28),
        ("triangle", "a >= 0 && a <= 2 && !(b < 1 || b > 3) && (c == 1 || c == 3)", 18),
        ("next_date", "today.year == 1900 && today.month % 10 == 2 && today.month > 0 &&"
         " today.month < 14 && today.day > 26 && today.day < 33", 12),
    ],
)  # fmt: skip
def test_subjects(name, assume, count, tmp_path):
    assert_same_runs(tl.load(name), assume, count, tmp_path)


@pytest.mark.needs("spin")
def test_main_reads_words_and_numbers(tmp_path):
    program = tl.from_source("""
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int n = atoi(argv[1]);
            if (--argc > 5 || n == 2) exit(3);
            n += atoi(argv[2]);
        }""")
    words = " && ".join(f"atoi(argv[{n}]) >= 1 && atoi(argv[{n}]) <= 2" for n in (1, 2))
    assert_same_runs(program, f"argc == 3 && {words}", 4, tmp_path)


def random_expression(generator, names, depth):
    if depth == 0:
        return generator.choice([*names, *names, "1", "7", "-1", "255", "40000", "3000000000u"])
    a, b, c = (random_expression(generator, names, generator.randrange(depth)) for _ in range(3))
    operator = generator.choice("+ - * & | ^ < <= > >= == != && ||".split())  # noqa: SIM905
    return generator.choice(
        [f"{a} {operator} {b}", f"({a} {operator} {b})"] * 4
        + [f"({a} / (({b}) | 2))", f"({a} % (({b}) | 2))", f"({a} ? {b} : {c})"]
        + [f"(({a}) >> (({b}) & 31))", f"(({a}) << (({b}) & 31))"]
        + [f"{generator.choice(['-', '~', '!', '(char)', '(unsigned)', '(_Bool)'])}({a})"] * 2
    )


@pytest.mark.needs("spin")
@pytest.mark.parametrize("seed", range(3))
def test_random_arithmetic(seed, tmp_path):
    generator, names, lines = random.Random(seed), ["a", "b"], []
    kinds = ["int", "unsigned"] * 3 + ["char", "unsigned char", "short", "unsigned short", "_Bool"]
    for n in range(20):
        first, second = (random_expression(generator, names, 4) for _ in range(2))
        lines.append(f"{generator.choice(kinds)} v{n} = {first};")
        lines.append(f"v{n} {generator.choice('+-*^')}= {second};")
        names.append(f"v{n}")
    program = tl.from_source("void f(int a, int b) {\n" + "\n".join(lines) + "\n}")
    assert_same_runs(program, "a >= -2 && a <= 1 && b >= 126 && b <= 129", 16, tmp_path)


@pytest.mark.needs("spin")
def test_names_are_kept_unless_reserved(tmp_path):
    names = "len at now depth t II SYNC uchar _p skip running tmp si_pid rand N".split()  # noqa: SIM905
    body = "".join(f"int {name} = a++;\n" for name in names)
    program = tl.from_source(
        f"enum {{ STOP = 4, fi }}; int f(int a, int high) {{ {body} return STOP + fi; }}"
    )
    text = promela(program)
    assert all(f"int {name};" in text for name in ("now", "depth", "N", "len_2", "v_SYNC"))
    assert "/* line 2: int at = a++; */" in text
    assert_same_runs(program, "a == 1 && high > 0 && high < 4", 3, tmp_path)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return a * 0.5;", "a real number"),
        ("int *p = &a; return *p;", "a pointer"),
        ("int t[2] = {0}; return first(t);", "a pointer"),
        ("long n = a; return n;", "64-bit"),
        ("return a < 5000000000;", "64-bit"),
        ("return a ? f(a - 1) : 0;", "f is recursive"),
        ("int t[a]; return 0;", "not a constant"),
        ("int t[5000]; return 0;", "1,000 integers"),
        ("union { int i; char c; } u; return 0;", "a union"),
        ("return rand();", "call of rand"),
        ('return printf("x");', "call of printf"),
        ('printf("%s", a); return 0;', "call of printf"),
        ("return a++ + a;", "order of evaluation"),
        ("a = a++; return a;", "order of evaluation"),
        ("return g + bump();", "order of evaluation"),
        ("g += bump(); return g;", "order of evaluation"),
        ("int t[2]; t[a] = a--; return 0;", "order of evaluation"),
        ("int n = n + 1; return n;", "its own initialiser"),
        ("while (a--) switch (a) { int n; case 1: n++; } return 0;", "past the declaration of n"),
    ],
)
def test_what_cannot_be_translated_is_named_with_its_line(code, words):
    helpers = "int g; int bump(void) { return g++; } int first(int *p) { return *p; }"
    program = tl.from_source(f"{helpers}\nint f(int a) {{ {code} }}", entry="f")
    with pytest.raises(UnsupportedError, match=rf"\.c:2:\d+: .*{words}"):
        promela(program)


def test_two_calls_are_refused_only_if_the_formula_can_see_their_order():
    program = tl.from_source("int g(int n) { return n; } int f(int a) { return g(a) + g(2); }")
    assert "never" in promela(program, "F {result == 3}")
    with pytest.raises(UnsupportedError, match="order of evaluation"):
        promela(program, "F {n == 2}")


def test_a_model_past_the_limit_is_refused():
    calls = "".join(f"void f{n + 1}(void) {{ f{n}(); f{n}(); }}" for n in range(30))
    with pytest.raises(UnsupportedError, match="1,000 nodes"):
        promela(tl.from_source("void f0(void) {}" + calls))


@pytest.mark.needs("spin")
def test_nested_operators_do_not_multiply_the_text(tmp_path):
    chain = "".join(f" % {900 - n} / 1" for n in range(20))
    source = f"int f(unsigned a) {{ return {'abs(' * 30}a{chain}{')' * 30}; }}"
    program = tl.from_source(source)
    assert not re.search(r"u_divide\(.*u_divide\(", text := promela(program))
    assert len(text) < 10_000
    assert_same_runs(program, "a == 4000000000u", 1, tmp_path)


def test_bad_arguments():
    with pytest.raises(LabError, match="takes a program"):
        promela("gcd")
