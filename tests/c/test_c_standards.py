"""C23 and strict C, for files that need them. A plain build by the same compiler is the referee."""

import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.support.errors import CompileError

MODERN = r"""
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#define MILLION 1'000'000 /* it's one */
constexpr int LIMIT = 4;
constexpr double HALF = 0.5;
static_assert(LIMIT > 0);
enum colour : unsigned char { RED = 1, BLUE = 0b1111'0000 };
typedef struct { int x, y; } point;
static thread_local int calls;

[[nodiscard]] static bool is_big(int n, int, [[maybe_unused]] char *[], int (*)(void)) {
    return n > LIMIT ? true : false;
}
static int first(...) {
    va_list rest;
    va_start(rest);
    auto value = va_arg(rest, int);
    va_end(rest);
    return value;
}
int main() {
    int n = 0;
    scanf("%d", &n);
    constexpr unsigned STEP = 2;
    alignas(16) int table[LIMIT] = {}, plain = {};
    point origin = {};
    auto part = n * HALF;
    const auto yes = true;
    typeof(n) *pointer = nullptr;
    typeof_unqual(yes) flag = false;
    nullptr_t nothing = nullptr;
    enum colour colour = BLUE;
    static_assert(sizeof colour == 1 && alignof(int) == 4, "sizes");
    switch (n) {
    case LIMIT:
        calls++;
        [[fallthrough]];
    case STEP:
        int twice = n * 2;
        table[n % LIMIT] = twice;
    default:
    }
    if (n < 0)
        goto end;
    pointer = &n;
    flag = is_big(n, 0, nullptr, nullptr);
    colour += 17;
end:
    bool is_set = pointer != nothing;
    printf("%g %d %d %d %d %d %zu %c\n", part + 1'0.2'5, flag, is_set, colour, first(n + MILLION),
           table[2] + origin.y + plain + calls, sizeof yes, u8'a');
}
"""
INPUTS = ["-3", "2", "4", "9"]


@pytest.fixture
def zig(monkeypatch):
    monkeypatch.setenv("CC", "zig")


def test_a_variable_may_hide_a_typedef_from_its_own_initialiser():
    program = tl.from_source("""
        #include <stdlib.h>
        typedef struct { long key, other; } node;
        node same(node node) { return node; }
        long f(int n) {
            node *node = malloc(sizeof *node), *copy = node;
            copy->other = n;
            long result = same(*node).other + sizeof *copy;
            free(node);
            return result;
        }""")
    assert program(1) == 17
    assert tl.run(tl.mutate(program, "AOR"), [3]).score == 1
    assert tl.trace(program, 3).steps


def test_a_name_that_only_posix_reserves_is_the_programs():
    program = tl.from_source("""
        #include <stdio.h>
        #include <stdlib.h>
        typedef struct { int minutes; } clock_t;
        int getline(int most) { clock_t now = {most}; return now.minutes > 2; }""")
    mutants = tl.mutate(program, "ROR")
    assert tl.run(mutants, [1, 2, 3]).score == 1
    assert tl.run(mutants[0], [1, 2, 3], engine="compile").score == 1


@pytest.mark.needs("gcc")
def test_a_length_that_only_clang_folds_names_clang(monkeypatch):
    monkeypatch.setenv("CC", "gcc")
    with pytest.raises(CompileError, match=r"length of `table`\. Set CC=clang"):
        tl.from_source("const int N = 26; int table[N]; int f(int n) { return table[n]; }")


def test_what_older_compilers_have_of_it():
    program = tl.from_source("""
        int f(int n, char) {
            int cells[2] = {};
            goto on;
        on:
            int sum = n + 0b101 + cells[1];
            return sum;
        }""")
    assert program(1, "a") == 6
    assert program(n=1, unnamed2="a") == 6
    assert not any("unnamed" in str(mutant) for mutant in tl.mutate(program, "all"))


@pytest.mark.usefixtures("zig")
@pytest.mark.filterwarnings("error")
def test_a_program_that_needs_it_runs_as_a_plain_build_does(tmp_path):
    (tmp_path / "modern.c").write_text(MODERN)
    find_compiler().run(["-std=c23", "modern.c", "-o", "plain"], tmp_path)
    program = tl.load(tmp_path / "modern.c")
    tests = []
    for typed in INPUTS:
        done = subprocess.run([tmp_path / "plain"], input=typed, capture_output=True, text=True)
        tests.append({"stdin": typed, "expected": done.stdout})
    mutants = tl.mutate(program, "all")
    matrix = tl.run(mutants, tests)
    assert 0.5 < matrix.score < 1
    some = tl.sample(mutants, 3 / len(mutants))
    alone = tl.run(some, tests, engine="compile")
    assert set(alone.live) == set(matrix.live) & set(some)


@pytest.mark.usefixtures("zig")
def test_auto_infers_a_type_unless_the_code_is_old():
    assert tl.from_source("double f(int n) { auto half = n / 2.0; return half; }")(3) == 1.5
    assert tl.from_source("double f(n) { auto half = n / 2.0; return half; }")(3) == 1


@pytest.mark.usefixtures("zig")
def test_a_named_standard_is_kept_and_old_code_keeps_its_names():
    with pytest.raises(CompileError, match="`bool` is a keyword only in C23"):
        tl.from_source("bool f(int n) { return n > 0; }", std="c11")
    old = "typedef enum { false, true } bool; bool f(int nullptr) { return nullptr ? true : 5; }"
    assert tl.from_source(old)(0) == 5


@pytest.mark.usefixtures("zig")
def test_a_mistake_in_c23_is_reported_as_that_mistake():
    with pytest.raises(CompileError, match="undeclared identifier 'm'") as caught:
        tl.from_source("bool f(int n) { bool big = true; return big && m > 0; }")
    assert "keyword" not in str(caught.value)


@pytest.mark.usefixtures("zig")
def test_a_proof_sees_through_advice_and_no_other_attribute():
    code = """
        static int done;
        static void finish(int *n) { done = *n; }
        bool f(int n) {
            done = 0;
            { [[%s]] int copy = n; }
            if (done == 123456789)
                return true;
            return false;
        }"""
    advised = tl.generate(tl.from_source(code % "maybe_unused", entry="f"), "branch")
    cleaned = tl.generate(tl.from_source(code % "gnu::cleanup(finish)", entry="f"), "branch")
    assert len(advised.infeasible) == 1
    assert not cleaned.infeasible
