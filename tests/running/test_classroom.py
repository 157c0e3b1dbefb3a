"""Programs for CS50, Turbo C and Visual Studio run as they come, with every check."""

import re
import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.support.errors import CompileError, UnsupportedError

ASKING = r"""
#include <cs50.h>
#include <stdio.h>
#include <stdlib.h>
void ask(char kind) {
    if (kind == 'i') printf("%d", get_int("%c? ", kind));
    if (kind == 'l') printf("%ld", get_long("? "));
    if (kind == 'L') printf("%lld", get_long_long("? "));
    if (kind == 'f') printf("%g", get_float("? "));
    if (kind == 'd') printf("%g", get_double("? "));
    if (kind == 'c') printf("%d", get_char("? "));
    for (string line; kind == 's' && (line = get_string("? "));) printf("[%s]", line);
    if (kind == 'x') putchar(get_string("? ")[3]);
    if (kind == 'F') free(get_string("? "));
}
"""
MARIO = r"""
#include "cs50.h"
#include <stdio.h>
int main(void) {
    int height;
    do height = get_int("Height: "); while (height < 1 || height > 8);
    string brick = get_string("Brick: ");
    for (int i = 0; i < height; i++) printf("%s", brick);
}
"""
BRICKS = [
    ("0\nx\n1\n#\n", "Height: " * 3 + "Brick: #"),
    ("9\n8\n=\n", "Height: " * 2 + "Brick: " + "=" * 8),
]
TURBO = r"""
#include <stdio.h>
#include <conio.h>
#include <dos.h>
void main() {
    int n, key;
    clrscr();
    textcolor(RED + BLINK);
    scanf("%d", &n);
    gotoxy(n++, 2);
    delay(100000);
    while ((key = getch()) != '\r' && key != EOF) putch('*');
    if (kbhit()) getche();
    cprintf("%d", n);
    getch();
}
"""
KEYS = [("1\nabc\ny", "***y2"), ("1ab\r\n", "**2"), ("1\n\nn", "n2"), ("1", "2")]
SECURE = r"""
#define _CRT_SECURE_NO_WARNINGS
#pragma warning(disable : 4996)
#include <stdio.h>
#include <string.h>
void f(int way) {
    char a[4] = "", b[8] = "", c = '-', *rest;
    struct { char name[4]; int id; } record;
    int n = 0;
    FILE *file;
    errno_t error;
    switch (way) {
%s
    }
    printf_s(" %%s %%s %%c %%d", a, b, c, n);
}
"""
# A statement, the input, and what is printed or else why the run stops.
SECURE_CASES = [
    ('printf("%d", scanf_s("%s %c%d", a, 4, &c, 1, &n))', "abc x7", "3 abc  x 7"),
    ('printf("%d", scanf_s("%d%s%c", &n, a, 4, &c, 1))', "5 abcd", "1   - 5"),
    ('printf("%d", scanf_s("%*d%%%2[a-z],%d;", a, 4, &n))', "1%ab,2;", "2 ab  - 2"),
    ('printf("%d", scanf_s("%d", &n))', "", "-1   - 0"),
    ('sscanf_s("7 up", "%d %s", &n, b, (unsigned)_countof(b))', "", "  up - 7"),
    ('scanf_s("%s", a, 9)', "abcd", "of `a` in `f`, which has 4 bytes"),
    ('scanf_s("%s", record.name, 8)', "abcd", "past the end of `record.name`"),
    ('scanf_s("%s", a)', "a", "`%s` needs a size"),
    ('scanf_s("%lf", &n)', "1", "of `n` in `f`, which has 4 bytes"),
    ("gets_s(a, sizeof a); gets_s(b, 8)", "abc\nde", " abc de - 0"),
    ("gets_s(a, sizeof a)", "abcd\n", "5 bytes must fit, and the size that it gave is 4"),
    ('strcpy_s(b, 8, "abc"); strcat_s(b, 8, "defg"); strncpy_s(a, 4, b, 2)', "", " ab abcdefg - 0"),
    ('n = strncpy_s(a, 4, "abcdef", _TRUNCATE)', "", " abc  - 80"),
    ('strcpy_s(a, 4, "abcd")', "", "5 bytes must fit"),
    ('strcpy_s(a, 8, "abcd")', "", "which has 4 bytes"),
    ('n = sprintf_s(a, 4, "%d", 123)', "", " 123  - 3"),
    ('sprintf_s(a, 4, "%d", 1234)', "", "5 bytes must fit"),
    ('sprintf_s(a, 4, "%d", 1.5)', "", "an argument of the wrong type"),
    ('n = _snprintf_s(b, 8, 2, "%d", 1234)', "", "  12 - -1"),
    ('memcpy_s(a, 2, "abc", 3)', "", "3 bytes must fit"),
    ("itoa(-26, b, 10); _itoa(26, a, 16); strrev(strupr(a))", "", " A1 -26 - 0"),
    ('n = !stricmp("a", "A")', "", "   - 1"),
    ('strrev("ab")', "", "cannot be changed"),
    ('strcpy(b, "x,y"); strtok_s(b, ",", &rest); c = *rest', "", "  x y 0"),
    ('n = error = fopen_s(&file, "none", "r"); c += !file', "", "   . 2"),
    (
        'fopen_s(&file, "t", "w+"); fprintf_s(file, "4 go"); rewind(file); '
        'fscanf_s(file, "%d%s", &n, a, 4); fclose(file)',
        "",
        " go  - 4",
    ),
]  # fmt: skip


def rows(cases):
    return [{"stdin": typed, "expected": printed} for typed, printed in cases]


@pytest.fixture(scope="module")
def asking():
    return tl.from_source(ASKING)


@pytest.mark.parametrize(
    ("kind", "typed", "printed"),
    [
        ("i", "\n 1\n1 \n1.0\n0x1\n2147483647\n-2147483648\n", "i? " * 7 + "-2147483648"),
        ("i", "+010", "i? 10"),
        ("i", "x\n", "i? i? 2147483647"),
        ("l", "9223372036854775808\n4003600000000014\r\n", "? ? 4003600000000014"),
        ("L", "", "? 9223372036854775807"),
        ("f", "1e2\ninf\nnan\n.\n.5\n", "? " * 5 + "0.5"),
        ("d", "", "? 1.79769e+308"),
        ("c", "\nab\n \n", "? ? ? 32"),
        ("c", "", "? 127"),
        ("s", "a b\r\n\nc\rd", "? [a b]? []? [c]? [d]? "),
    ],
)
def test_cs50_asks_until_a_line_is_valid(asking, kind, typed, printed):
    assert asking(kind, stdin=typed) == printed


def test_a_string_of_cs50_has_bounds_and_is_not_the_programs_to_free(asking):
    assert "which has 3 elements" in asking.run("x", stdin="ab\n").reason
    assert "belongs to `get_string`" in asking.run("F", stdin="ab\n").reason


def test_the_real_library_beside_a_program_changes_nothing(tmp_path):
    (tmp_path / "mario.c").write_text(MARIO)
    alone = tl.run(tl.mutate(tl.load(tmp_path), "ROR,SDL"), rows(BRICKS))
    declaration = "char *get_string(va_list *args, const char *format, ...)"
    (tmp_path / "cs50.h").write_text(f"#define CS50_H\n{declaration};\n")
    (tmp_path / "cs50.c").write_text(f'#include "cs50.h"\n{declaration} {{ return 0; }}\n')
    beside = tl.run(tl.mutate(tl.load(tmp_path, libraries=["cs50"]), "ROR,SDL"), rows(BRICKS))
    assert alone.to_pandas().equals(beside.to_pandas())
    assert alone.score > 0.8


def test_guesses_reach_every_branch_behind_a_prompt():
    goals = tl.generate(tl.from_source(MARIO), "branch", seed=1)
    assert goals.score == 1


def test_turbo_c_reads_keys_from_the_input():
    program = tl.from_source(TURBO)
    assert [result.stdout for result in program.results(rows(KEYS * 2))] == [
        printed for _, printed in KEYS * 2
    ]


def test_the_secure_functions_keep_to_their_sizes_and_to_the_objects():
    cases = "".join(f"case {n}: {case[0]}; break;\n" for n, case in enumerate(SECURE_CASES))
    program = tl.from_source(SECURE % cases)
    tests = [{"way": n, "stdin": case[1]} for n, case in enumerate(SECURE_CASES)]
    for (code, _, expected), result in zip(SECURE_CASES, program.results(tests), strict=True):
        assert expected in result.reason if result.reason else result.stdout == expected, code


def test_a_programs_own_names_win():
    program = tl.from_source("""
        #include <conio.h>
        #include <stdio.h>
        typedef enum colour { RED = 7, BLACK } errno_t;
        struct { int (*sound)(int); } board = {putchar};
        void gotoxy(int x, int y) { printf("<%d,%d>", x, y); }
        double getch(double a, double b) { return a / b; }
        void strrev(int n) { printf("%d", n); }
        int main(void) {
            int delay = BLACK;
            clrscr(); gotoxy(RED, delay); strrev(getch(9, 3)); board.sound('!');
        }""")
    assert program() == "<7,8>3!"


def test_a_test_file_may_bring_its_own_keyboard(tmp_path):
    (tmp_path / "menu.c").write_text("#include <conio.h>\nint agrees() { return getch() == 'y'; }")
    (tmp_path / "test_menu.c").write_text("""
        #include <assert.h>
        int agrees();
        int getch(void) { return 'y'; }
        void test_yes(void) { assert(agrees()); }
        int main(void) { test_yes(); }""")
    mutants = tl.mutate(tl.load(tmp_path / "menu.c"), "ROR")
    assert len(tl.run(mutants, tmp_path / "test_menu.c").live) == 3  # >=, <= and true


def test_a_boards_function_is_not_taken_for_turbo_cs():
    with pytest.raises(CompileError, match="nothing defines `delay`"):
        tl.from_source("int f(int n) { delay(n); return n; }").link()


@pytest.mark.parametrize(("code", "cases"), [(MARIO, BRICKS), (TURBO, KEYS)], ids=["cs50", "turbo"])
def test_exported_tests_build_alone(code, cases, tmp_path):
    tl.export_tests(tl.from_source(code), rows(cases), tmp_path / "tests.c")
    assert not re.search(r'include [<"](cs50|conio|dos)', (tmp_path / "tests.c").read_text())
    subprocess.run([*find_compiler().command, "-w", "tests.c"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True, capture_output=True)


def test_an_export_names_the_function_that_it_cannot_give(tmp_path):
    program = tl.from_source('int f(void) { int n = 0; scanf_s("%d", &n); return n; }')
    with pytest.raises(UnsupportedError, match="uses `scanf_s`"):
        tl.export_tests(program, [{"stdin": "3", "expected": 3}], tmp_path / "tests.c")
    assert not (tmp_path / "tests.c").exists()


def test_nothing_is_proved_of_what_a_key_may_be():
    code = "int f(void) { int a = getch(); if (a == 1 && getch() == 200) return 1; return 0; }"
    assert not tl.generate(tl.from_source(code), "branch", seed=1).infeasible


LIST = r"""
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
typedef union { int number; char text[4]; } value;
typedef struct { int count; value items[]; } list;
list *list_of(int count, ...) {
    list *list = malloc(sizeof *list + count * sizeof(value));
    va_list rest;
    va_start(rest, count);
    for (list->count = 0; list->count < count; list->count++)
        list->items[list->count].number = va_arg(rest, int);
    va_end(rest);
    return list;
}
void each(const list *all, void (*visit)(value, void *), void *state) {
    for (int i = 0; i < all->count; i++)
        visit(all->items[i], state);
}
"""
LIST_TESTS = r"""
#include <assert.h>
#include "list.c"
static void add(value item, void *sum) { *(int *)sum += item.number; }
static void test_sum(void) {
    list *all = list_of(3, 1, 20, 300);
    int sum = 0;
    each(all, add, &sum);
    assert(sum == 321);
    free(all);
}
int main(void) { test_sum(); }
"""


def test_reading_one_argument_too_many_stops_a_run():
    program = tl.from_source("""
        #include <stdarg.h>
        static double sum(int count, ...) {
            va_list rest;
            double total = 0;
            for (int round = 0; round < 2; round++) {
                va_start(rest, count);
                for (int i = 0; i < count; i++)
                    total += va_arg(rest, double);
                va_end(rest);
            }
            return total;
        }
        double f(int n) {
            double (*pointer)(int, ...) = sum;
            return sum(n, 1.0, 2.0) + pointer(3, 0.0, 0.0, sum(1, 0.25));
        }""")
    assert program(2) == 7
    assert "`va_arg` has no argument left" in program.run(3).reason


def test_tests_in_c_pass_what_a_row_cannot(tmp_path):
    (tmp_path / "list.c").write_text(LIST)
    (tmp_path / "test_list.c").write_text(LIST_TESTS)
    each = tl.mutate(tl.load(tmp_path / "list.c", entry="each"), "ROR")
    with pytest.raises(UnsupportedError, match="tests in C"):
        tl.run(each, [(None, None, None)])
    assert len(tl.run(each, tmp_path / "test_list.c").mutants) == 7
    mutants = tl.mutate(tl.load(tmp_path / "list.c"), "ROR")
    cells = tl.run(mutants, tmp_path / "test_list.c").to_pandas()["test_sum"]
    by_change = {mutant.replacement: cells[mutant.id] for mutant in mutants}
    assert by_change["list->count <= count"] == by_change["i <= all->count"] == "C"
    assert by_change["i > all->count"] == "K"
    assert by_change["i != all->count"] == "."


@pytest.mark.parametrize(
    "seen",
    [
        "union { int whole; unsigned bits; } u = {n}; int seen = u.bits;",
        "struct { int count, all[]; } *r = malloc(12); r->all[1] = n; int seen = r->all[1];",
        "int seen = 0; void (*call)(void *, ...) = set; call(&seen, n);",
    ],
    ids=["union", "flexible", "callback"],
)
def test_a_branch_behind_what_the_solver_lacks_is_not_ruled_out(seen):
    code = f"""
        #include <stdarg.h>
        #include <stdlib.h>
        void set(void *to, ...) {{ va_list v; va_start(v, to); *(int *)to = va_arg(v, int); }}
        int f(int n) {{ {seen} if ((seen ^ 0x5A5A5A) == 123456789) return 1; return 0; }}"""
    program = tl.from_source(code, entry="f")
    assert program(123456789 ^ 0x5A5A5A) == 1
    assert not tl.generate(program, "branch", seed=1).infeasible
