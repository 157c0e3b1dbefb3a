"""Every access is checked, the fault is named, and nothing that C defines is stopped."""

import re
import subprocess
import warnings

import pytest

import testlab as tl
from testlab.support.errors import LabWarning, OriginalFailsError

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("ctype", "setjmp", "stdatomic", "stddef", "stdio", "stdlib", "string")
)
SHARED = """struct rec { char name[4]; int id; };
struct node { int key; struct node *next; };
int table[3] = {1, 2, 3}, *cursor = table + 1;
const char *names[] = {"ab", "cd"};
const int limit = 3;
int at(const int *p, int i) { return p[i]; }
int id_of(struct rec r) { return r.id; }
struct rec half(void) { struct rec r; r.name[0] = 0; return r; }
jmp_buf back;
void jump(int **p) { int here = 1; *p = &here; longjmp(back, 1); }
struct rec kept;
int unsized[];
int *dangling(void) { int here = 1, *p = &here; return p; }
"""
FIRST_LINE = (HEADERS + SHARED).count("\n") + 1

# The body of a function `f`, and a part of the reason for which it stops.
FAULTS = [
    ("int a[3] = {0}; return a[3];", "the index is 3, but `a` has 3 elements"),
    ("int a[3] = {0}, *p = a; p[3] = 1;", "wrote element 3 of `a` in `f`, which has 3 elements"),
    ("int a[3] = {0}, b[3] = {0}, *p = a; return p[b - a];", "of `a` in `f`"),
    ("int a[3] = {0}, b[3] = {0}, *p = a + (b - a); return *p;", "moved a pointer far outside `a`"),
    ("int a[3] = {0}, *p = a; for (int i = 0; i < 99; i++) p++;", "far outside `a`"),
    ("int *p = table; return p[1L << 62];", "no object has an element 4611686018427387904"),
    ("int m[2][2], (*p)[2] = m, *row = p[3];", "that row is outside `m`"),
    ("int x = 0, *p = &x; return p[1];", "read 4 bytes at offset 4 of `x` in `f`"),
    ("int n = 2, a[n], *p = a; p[n] = 0;", "element 2 of `a`"),
    ('int n; sscanf("2", "%d", &n); int a[n]; a[n] = 0;', "`a` has 2 elements"),
    ("return cursor[2];", "element 3 of `table`"),
    ("static int s[2]; int *p = s; return p[-1];", "element -1 of `s` in `f`"),
    ("return names[0][3];", 'element 3 of the literal "ab"'),
    ('char *s = "ab"; s[0] = 1;', 'the literal "ab" cannot be changed'),
    ("*(int *)&limit = 1;", "`limit` cannot be changed"),
    ("int *p = (int[]){1, 2}; return p[2];", "a compound literal"),
    ("char *p = alloca(2); p[2] = 0;", "`alloca`"),
    ("int *p = malloc(4); p[1] = 0;", "offset 4 of the block allocated at"),
    ("struct node *p = malloc(sizeof p); p->next = 0;", "which has 8 bytes"),
    ("int *p = calloc(1, 4); free(p); return *p;", "after it was freed"),
    ("int *p = calloc(1, 4), *q = realloc(p, 8); return *p;", "after it was freed"),
    ("int *p = malloc(4); free(p); free(p);", "was already freed"),
    ("char *p = malloc(4); free(p + 1);", "not the start"),
    ("int a[2]; free(a);", "`a` in `f` is not on the heap"),
    ("int *p; { int x = 1; p = &x; } return *p;", "read `x` in `f` after its block had ended"),
    ("int *p; for (;;) { int x = 1; p = &x; break; } return *p;", "after its block had ended"),
    ("int *p = dangling(); dangling(); return *p;", "`here` in `dangling` after its block"),
    ("struct node *p = 0; return p->next != 0;", "null"),
    ('char s[3]; strcpy(s, "abc");', "wrote 4 bytes at offset 0 of `s`"),
    ('char s[4] = "ab"; strcat(s, "cd");', "of `s`"),
    ('char s[4]; strncpy(s, "a", 5);', "of `s`"),
    ('struct rec r; strcpy(r.name, "abcd");', "past the end of `r.name`"),
    ('char s[2] = "ab"; return strlen(s);', "has no '\\0'"),
    ('char s[2] = "ab"; return strcmp(s, "abc");', "has no '\\0'"),
    ('char s[2] = "12"; return atoi(s);', "has no '\\0'"),
    ('char s[2] = "ab"; printf("%d%s", 1, s);', "has no '\\0'"),
    ('char *s = strdup("a"); free(s); puts(s);', "after it was freed"),
    ('char s[9] = "abc"; strcpy(s, s + 1);', "overlapping"),
    ('char s[9] = "abc"; memcpy(s, s + 1, 3);', "overlapping"),
    ("int a[2]; memset(a, 0, 9);", "of `a`"),
    ("int a[4]; memmove(a, table, 16);", "read 16 bytes at offset 0 of `table`"),
    ("qsort(table, 4, sizeof(int), (void *)strcmp);", "of `table`"),
    ('strtok("a b", " ");', "cannot be changed"),
    ('char s[3]; sprintf(s, "%d", 100);', "of `s`"),
    ('char s[3]; snprintf(s, 9, "%d", 100);', "of `s`"),
    ('printf("%d %d", 1);', "`%d` has no argument"),
    ('printf("%f", 1);', "`%f` has an argument of the wrong type"),
    ('char s[5]; scanf("%s", s);', "of `s`"),
    ('char s[5]; scanf("%[^\\n]", s);', "of `s`"),
    ('char s[2]; scanf("%3c", s);', "of `s`"),
    ('short n; sscanf("1", "%d", &n);', "wrote 4 bytes at offset 0 of `n`"),
    ('int a[2]; sscanf("1", "%d", &a[2]);', "element 2 of `a`"),
    ('int n = 0; sscanf("1", "%d", n);', "wrong type"),
    ("char s[6]; fgets(s, 99, stdin);", "of `s`"),
    ("char s[5], *gets(char *); gets(s);", "of `s`"),
    ("char s[5]; fread(s, 1, 99, stdin);", "of `s`"),
    ("char s[2] = {0}; fwrite(s, 1, 3, stdout);", "of `s`"),
    ('FILE *f = fopen("x", "w"); fclose(f); fputc(1, f);', "the file is not open"),
    ('char s[3]; strxfrm(s, "abc", 9);', "wrote past the end of `s`"),
    ("int c = 4000; return isalpha(c);", "4000 is not a character"),
    ("int x; return x > 0;", "`x` in `f`"),
    ("int x = x + 1; return x > 0;", "`x` in `f`"),
    ("goto on; int x = 1; on: return x > 0;", "`x` in `f`"),
    ("double x; x += 1; return x > 1;", "`x` in `f`"),
    ('int x; sscanf("a", "%d", &x); return x > 0;', "`x` in `f`"),
    ("int a[2]; a[0] = 1; return a[1] > 0;", "a part of `a`"),
    ("struct rec r = half(), copy; copy = r; return copy.id > 0;", "a part of `copy`"),
    ("kept = half(); return kept.id > 0;", "a part of `kept`"),
    ("char *p = malloc(8); return p[1] > 0;", "a part of the block allocated at"),
    ("struct { int a : 3; } s; return s.a < 0;", "`s` in `f`"),
    ('double d; sscanf("3", "%f", &d); return d > 1;', "`d` in `f`"),
    (
        "struct rec r[] = {{0}, {0}}; r[0] = half(); qsort(r, 2, 8, (void *)strcmp);"
        " return r[0].id + r[1].id > 0;",
        "a part of `r`",
    ),
    ("int n; int a[n]; return sizeof a > 4;", "`n` in `f`"),
    ('char s[2] = "ab"; char t[strlen(s)];', "has no '\\0'"),
    ("struct { int a[1], b; } s = {0}, *p = &s; return p->a[1];", "`p->a` has 1 element"),
    ("static int *p; if (!setjmp(back)) jump(&p); return *p;", "`here` in `jump` after"),
    ("int (*g)(void) = 0; return g();", "null"),
    ("int *p = malloc(8); return p[1] > 0;", "a part of the block allocated at"),
    ("char s[9]; s[0] = 'a'; puts(s);", "a part of `s`"),
]

# The body of a function `f`, which must return 7.
DEFINED = [
    "int a[2] = {3, 4}, s = 0; for (int *p = a; p != a + 2; p++) s += *p; return s;",
    "int a[2] = {3, 4}, b[2] = {0}, *end = &a[2]; return end[-1] + end[-2] + b[0];",
    "int a[2] = {3, 4}, s = 0; for (int *p = a + 1; p >= a; p--) s += *p; return s;",
    "struct { char c; long n; } a, b; a.c = 3; a.n = 4; memcpy(&b, &a, 16); return b.c + b.n;",
    "struct { char c; long n; } a, b; a.c = 3; a.n = 4;"
    " for (size_t i = 0; i < sizeof a; i++) ((char *)&b)[i] = ((char *)&a)[i]; return b.c + b.n;",
    "struct { int n; int items[]; } *p = malloc(16); p->items[2] = 7; return p->items[2];",
    "struct { int n; int items[1]; } *p = malloc(16); (*p).items[2] = 7; return p->items[2];",
    "int n = 0x700; return ((unsigned char *)&n)[1];",
    "unsigned char c, a[1]; c = a[0] = 254; return c + a[0] - 501;",
    "int x, a[1]; x = a[0] = -16843010; return x - a[0] + 7;",
    "struct rec r = half(); r.id = -16843010; return id_of(r) + 16843017;",
    "struct rec r = half(), copy = r; copy.id = 7; return id_of(copy);",
    "union { int n; char c[4]; } u; u.n = 7; return u.c[0];",
    "struct { unsigned a : 3, b : 9; } s, *p = &s; s.a = 3; p->b = 8; p->b /= 2; return s.a + s.b;",
    "struct node h = {7, &h}; return h.next->next->key;",
    "static int s = 7, *p = &s; return *p;",
    "*cursor = 7; return table[1] * (names[1][1] == 'd');",
    "int m[2][2] = {{1, 2}, {3, 7}}; return at(m[0], 3);",
    "int n = 2, *p = &n; *p = 3; int m[n][n]; m[2][2] = sizeof m / 4 - 2; return m[2][2];",
    "struct node *p = &(struct node){7, 0}; return p->key;",
    "int x; (void)x; return sizeof x + 3;",
    "switch (limit) { int a[2]; case 3: a[1] = 7; return a[1]; }",
    "int *p = 0; again:; int x = 7; if (!p) { p = &x; goto again; } return *p;",
    "_Alignas(256) char a[3]; static _Alignas(64) int s;"
    " return (size_t)a % 256 + (size_t)&s % 64 + 7;",
    "int m[2][2], *end = m[2]; return end - m[0] + (&m[2][0] - m[0]) - 1;",
    "struct { char c; int n; } a = {0}; return 7 + memcmp(&a, (char[8]){0}, 8);",
    'struct rec r; for (int i = 0; i < 2; i++) memset(&r, 0, 8), strcpy(r.name, "a"); return 7;',
    "int a[2] = {7}, *p; if (!setjmp(back)) jump(&p); return a[0];",
    "extern int unsized[]; return unsized[0] + 7;",
    "atomic_int n = 3; atomic_fetch_add(&n, 4); return n;",
    "static struct { int n, items[]; } s = {2, {6, 7}}; return s.items[1];",
    "int n = 1, *p = &n; *p = 7; __typeof__(char[n]) t; return sizeof t;",
    "_Generic(0, int: free)(_Generic(0, int: strdup)(\"a\")); return 7;",
    "char *p = aligned_alloc(256, 256); int r = (size_t)p % 256; free(p); return r + 7;",
    "for (int n = 10; n < 130; n += 10) free(memset(calloc(n, 1 << 20), 1, 1)); return 7;",
    "char *s = calloc(1 << 21, 1); int n = 0; for (int i = 0; i < 2e6; i++) s[i] = \"a \"[i % 2];"
    " for (s = strtok(s, \" \"); s; s = strtok(0, \" \")) n++; return n - 999993;",
    'return strcmp("apple", "cherry") + 8;',
    "register int i = 6; i++; return i;",
    'char s[2] = "ab"; return printf("%.2s%.*s", s, 2, s) + 3 + strncmp(s, "ab", 2);',
    'char s[7]; fgets(s, 99, stdin); return strlen(s) + 1;',
    'int a[1], i = 0; while (sscanf(i ? "" : "7", "%d", &a[i]) == 1) i++; return a[0];',
    'char s[3], c; int n; sscanf("ab]c d", "%[]ab]%*c%n %c", (char[9]){0}, &n, &c); return n + 3;',
    'char *end; strtol("1234567", &end, 10); return strlen(end - 7);',
    'char s[] = "ab,,cdefg", *t = strtok(s, ","); return strlen(t) + strlen(strtok(0, ","));',
    'char *line = 0; size_t n; return getline(&line, &n, stdin) + 1;',
    'char s[9] = "abc"; memmove(s, s + 1, 3); sprintf(s, "%d", 7); return atoi(s);',
    "return (size_t) & ((struct rec *)0)->id + offsetof(struct rec, id) - 1;",
    "void (*release)(void *) = free; release(malloc(1)); return 7;",
    "int *p = 0; for (int i = 0; i < 3000; i++) p = realloc(p, 4 * i + 4), p[i] = i; return p[7];",
    "static int big[1 << 20]; return big[77777] += 7;",
    'return "abc" == "abc" ? 7 : 7 * !strcmp(__func__, "main");',
]  # fmt: skip


BODIES = [body for body, _ in FAULTS] + DEFINED


@pytest.fixture(scope="module", params=["gcc", "clang"])
def results(request):
    """One program has a function for each case, on a line of its own."""
    functions = "".join(f"int f{n}(void) {{ {body} return 0; }}\n" for n, body in enumerate(BODIES))
    table = ", ".join(f"f{n}" for n in range(len(BODIES)))
    main = f"int main(int c, char **v) {{ return (int (*[])(void)){{{table}}}[atoi(v[1])](); }}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", request.param)
        program = tl.from_source(HEADERS + SHARED + functions + main)
        tests = [{"args": [str(n)], "stdin": "hello\n"} for n in range(len(BODIES))]
        return dict(zip(BODIES, program.results(tests), strict=True))


@pytest.mark.parametrize(("body", "words"), FAULTS)
def test_a_fault_is_named_with_its_line_and_object(results, body, words):
    reason = re.sub(r"`f\d+`", "`f`", results[body].reason)
    assert words in reason
    assert re.search(r" at \w+\.c:(\d+)", reason)[1] == str(FIRST_LINE + BODIES.index(body))


@pytest.mark.parametrize("body", DEFINED)
def test_defined_c_is_not_stopped(results, body):
    assert (results[body].reason, results[body].status) == ("", 7)


def cells(source, tests, operators="all", **options):
    """Each mutant's row, by its line and what it changes that into."""
    mutants = tl.mutate(tl.from_source(source), operators)
    matrix = tl.run(mutants, tests, **options)
    return {(m.line, m.replacement): matrix.rows[m.id] for m in mutants}


REVERSE = """#include <stdio.h>
void reverse(int a[], int n) {
    int i, t;
    for (i = 0; i < n / 2; i++) { t = a[i]; a[i] = a[n - 1 - i]; a[n - 1 - i] = t; }
}
int main(void) {
    int a[5], i;
    for (i = 0; i < 5; i++) scanf("%d", &a[i]);
    reverse(a, 5);
    printf("%d %d\\n", a[0], a[4]);
    return 0;
}
"""
WORDS = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct node { char *name; struct node *next; };
int main(void) {
    char w[20]; struct node *head = NULL, *p;
    while (scanf("%19s", w) == 1) {
        p = malloc(sizeof *p);
        p->name = malloc(strlen(w) + 1);
        strcpy(p->name, w);
        p->next = head;
        head = p;
    }
    while (head != NULL) {
        p = head;
        puts(p->name);
        head = head->next;
        free(p->name);
        free(p);
    }
    return 0;
}
"""


@pytest.mark.needs("clang")
def test_an_overrun_of_a_local_array_is_always_a_crash(monkeypatch):
    tests = ["7 100000 3 3 9"]
    first = cells(REVERSE, tests)
    assert first[4, "n - 1 + i"] == "C"
    assert cells(REVERSE, tests) == first
    monkeypatch.setenv("CC", "clang")
    assert cells(REVERSE, tests) == first


def test_faults_on_the_heap_are_crashes():
    rows = cells(WORDS, ["ann bob"], "AOR,SVR,SDL")
    faults = [(9, "strlen(w)"), (9, "1"), (19, "head"), (18, ";"), (19, ";")]
    assert [rows[fault] for fault in faults] == ["C"] * 5


@pytest.mark.parametrize("engine", ["compile", "patch"])
def test_the_engines_agree_on_memory(engine):
    mutants = tl.mutate(tl.from_source(WORDS), "SVR,SDL,CRP")
    own, other = (tl.run(mutants, ["ann bob", ""], engine=each) for each in ("schemata", engine))
    assert {id: row.replace("-", ".") for id, row in own.rows.items()} == other.rows


def test_the_explanation_names_the_line_and_the_object():
    mutants = tl.mutate(tl.from_source(WORDS), "AOR,SDL")
    matrix = tl.run(mutants, ["ann"])
    short = next(m for m in mutants if m.replacement == "strlen(w)")
    assert re.search(r":10: it wrote 4 bytes .* allocated at \S+:9", matrix.explain(short).summary)
    leak = next(m for m in mutants if m.original == "free(p->name);")
    assert re.search(r"leaked memory at \S+:9", matrix.explain(leak).summary)


@pytest.mark.parametrize(
    ("code", "cell"),
    [
        ("int main(void) { char *p = malloc(1);\nfree(p);\n}", "C"),
        ("char *p; int main(void) { p = malloc(1);\nfree(p);\n}", "."),
        ("int main(void) { static char *p; p = malloc(1);\nfree(p);\n}", "."),
        ("int main(void) { char *p = malloc(1);\nfree(p);\nexit(0); }", "."),
        ("int main(void) { char *p = malloc(1);\nfree(p);\np = 0; exit(0); }", "C"),
        (
            "void g(void) { malloc(1); } int main(void) { char *p = malloc(1); g();\nfree(p);\n}",
            "C",
        ),
        ("int main(void) { malloc(1);\nmalloc(2);\n}", "."),
    ],
)
def test_a_leak_is_a_block_to_which_no_pointer_is_left(code, cell):
    assert cells("#include <stdlib.h>\n" + code, [""], "SDL")[3, ";"] == cell


def test_a_function_leaks_neither_its_result_nor_what_the_caller_keeps():
    source = """#include <stdlib.h>
    struct node { int key; struct node *next; };
    int *cut(struct node *head) { struct node *second = head->next; head->next = 0;
        free(second);
        int *made = malloc(8); made[0] = made[1] = 1; return made; }"""
    rows = cells(source, [{"head": {"key": 1, "next": {"key": 2, "next": None}}}], "SDL,CRP")
    assert (rows[4, ";"], rows[5, "9"]) == ("C", ".")


HAS = """int has(int a, int k) {
    int found;
    found = 0;
    if (a == k) found = 1;
    return found == 1;
}"""


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch"])
def test_reading_an_unset_local_stops_a_mutant(engine):
    assert cells(HAS, [(1, 2), (1, 1)], "SDL", engine=engine)[3, ";"] == "C."


def test_an_original_that_depends_on_an_unset_local_fails():
    program = tl.from_source(
        "int most(int a) {\nint best;\nif (a > best) best = a;\nreturn best; }"
    )
    with pytest.raises(OriginalFailsError, match=r"never set at \S+:3: `best` in `most`"):
        tl.run(tl.mutate(program, "ROR"), [5])


def test_an_original_that_uses_a_missing_result_fails():
    program = tl.from_source("int sign(int a) { if (a > 0) return 1; }")
    matrix = tl.run(tl.mutate(program, "ROR"), [5, -5], skip_failing=True)
    assert list(matrix.skipped) == ["t2"]
    assert "the result of `sign`" in matrix.skipped["t2"]


ODD = """{type} is_odd(int n) {{ if (n % 2 == 0) return 0;
    return 1; }}
int f(int n) {{ int (*through)(int) = (int (*)(int))is_odd; {use} return 7; }}"""


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch"])
@pytest.mark.parametrize(
    ("type", "use", "cell"),
    [
        ("int", "if (!is_odd(n)) return 0;", "C"),
        ("_Bool", "_Bool odd = is_odd(n); if (!odd) return 0;", "C"),
        ("long", "if (n < 0 || !(n ? is_odd(n) : 0)) return 0;", "C"),
        ("int", "if (!through(n)) return 0;", "C"),
        ("int", "is_odd(n); (void)is_odd(n); n && is_odd(n); n ? is_odd(n) : 0;", "."),
        ("int", "for (is_odd(n); n < 4; is_odd(n)) n += 2; n = (is_odd(n), n);", "."),
        ("int", "is_odd(n); if (is_odd(n + 1)) return 0;", "."),
        ("int", "if (is_odd((is_odd(n), n + 1))) return 0;", "."),
        ("int", "if (is_odd(({ is_odd(n); n + 1; }))) return 0;", "."),
        ("int", "int abs(int), (*size)(int) = abs; if (!size((is_odd(n), n))) return 0;", "."),
        ("int", "long odd[2]; odd[(is_odd(n), 1)] = is_odd(n + 1);", "."),
        ("_Bool", "int odd[2]; odd[is_odd(n + 1)] = is_odd(n);", "C"),
        ("int", "if (({ is_odd(n); }) == 0) return 0;", "C"),
        ("int", "int odd[1]; odd[0] = is_odd(n); if (!odd[0]) return 0;", "C"),
        ("_Bool", "struct { int odd : 2; } r; r.odd = is_odd(n); if (!r.odd) return 0;", "C"),
        ("static inline __attribute__((always_inline)) int", "if (!is_odd(n)) return 0;", "C"),
    ],
)
def test_using_a_missing_result_stops_a_mutant(engine, type, use, cell):
    mutants = tl.mutate(tl.from_source(ODD.format(type=type, use=use), entry="f"), "SDL")
    (mutant,) = mutants.where(line=2)
    assert tl.run(mutant, [3], engine=engine).rows == {mutant.id: cell}


def test_a_result_that_an_inlined_call_drops_is_no_missing_result():
    source = """static inline __attribute__((always_inline)) int one(void) {
        return 1; }
    int same(int n) { one(); return n; }
    int f(int n) { return same(n); }"""
    assert cells(source, [3], "SDL")[2, ";"] == "."


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch"])
def test_a_mutant_may_use_a_result_that_the_original_drops(engine):
    source = "int seen; int note(int n) { seen++; }\nint f(int n) { n && note(n); return n; }"
    mutants = tl.mutate(tl.from_source(source, entry="f"), "UOI").where(replacement="!note(n)")
    assert list(tl.run(mutants, [3], engine=engine)) == ["C"]


@pytest.mark.parametrize(
    ("type", "given", "result"),
    [
        ("enum __attribute__((packed)) { LOW, HIGH }", "LOW", -1),
        ("int __attribute__((mode(DI)))", "1L << 40", 2**40 - 1),
    ],
)
def test_a_checked_result_keeps_the_type_that_the_compiler_gives_it(type, given, result):
    source = f"""typedef {type} T; T get(void) {{ return {given}; }}
    long f(int n) {{ return get() - n; }}"""
    assert tl.from_source(source, entry="f")(1) == result


def test_a_result_that_is_dropped_deeper_down_is_no_missing_result():
    source = """int count(int n) { if (n > 0) { count(n - 1); return 5; }
        return 0; }
    int f(int n) { return count(n); }"""
    assert cells(source, [2, 0], "SDL")[2, ";"] == ".C"


@pytest.mark.parametrize("engine", ["schemata", "compile", "patch"])
def test_an_entry_that_gives_no_truth_value_does_not_pass_for_true(engine):
    assert cells("_Bool yes(int n) { return 1; }", [3], "SDL", engine=engine)[1, ";"] == "C"


def test_a_missing_result_is_never_equivalent_or_interpreted_as_live():
    program = tl.from_source(ODD.format(type="int", use="if (is_odd(n)) n = 0;"), entry="f")
    mutants = tl.mutate(program, "SDL").where(line=2)
    assert [goal.status for goal in tl.generate(program, "mutation", mutants=mutants)] == [
        "covered"
    ]
    with pytest.warns(LabWarning, match="interpret"):
        matrix = tl.run(mutants, [3], engine="interpret")
    assert "the result of `is_odd`" in matrix.explain(mutants[0]).summary


def test_a_harmless_unset_read_warns_and_excuses_only_itself():
    source = HAS.replace("int found;", "int found, junk, copy = junk;")
    with pytest.warns(LabWarning, match=r"`junk` in `has` .*:2"):
        rows = cells(source, [(1, 2)], "SDL,ROR")
    assert (rows[3, ";"], rows[4, "a > k"]) == ("C", ".")


def test_copying_padding_is_no_cause_for_a_warning():
    source = "int f(void) { " + DEFINED[4] + " }"
    with warnings.catch_warnings(action="error"):
        assert cells("#include <stddef.h>\n" + source, [()], "ROR")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_padding_that_is_written_out_is_the_same_in_every_run(compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    source = """#include <stdio.h>
    struct r { char c; long n; };
    void dirty(int n) { long a = n, b = n, c = n, d = n, e = n, f = n, g = n, h = n, i = n; }
    void save(int n) { struct r one[] = {{1, n}}, two = (struct r){2, n};
        fwrite(one, sizeof one, 1, stdout); fwrite(&two, sizeof two, 1, stdout); }
    void f(int n) {
        dirty(-n);
        save(n); }"""
    assert cells(source, [77], "SDL")[7, ";"] == "."


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_operands_are_evaluated_as_in_a_plain_build(compiler, monkeypatch, tmp_path):
    monkeypatch.setenv("CC", compiler)
    source = """int i; int next(void) { return ++i; }
    int main(void) { int a[2] = {5, 5}; a[i] = next();
        int sum = i + next(), gap = i - next(); return a[0] * 30 + sum * 3 + gap; }"""
    (tmp_path / "order.c").write_text(source)
    subprocess.run([compiler, "order.c"], cwd=tmp_path, check=True)
    plain = subprocess.run([tmp_path / "a.out"], check=False)
    assert tl.from_source(source).run().status == plain.returncode


def test_unset_bytes_that_are_written_out_or_copied_do_not_fail_the_original():
    source = """#include <stdio.h>
    struct r { char name[8]; } last;
    int quiet(int n) { if (n > 9) return 1; }
    void f(int n) { struct r one; one.name[0] = quiet(10); quiet(n);
        last = one; fwrite(&one, sizeof one, 1, stdout); }"""
    assert tl.from_source(source).run(1).reason == ""


@pytest.mark.needs("clang")
def test_a_mutant_whose_operands_clash_gets_the_same_cell_from_each_compiler(monkeypatch):
    source = """#include <stdio.h>
    int main(void) { int c; while ((c = getchar()) != EOF && c != 10 && c != 32) putchar(c); }"""
    rows = cells(source, ["ab c"], "LCR")
    monkeypatch.setenv("CC", "clang")
    assert cells(source, ["ab c"], "LCR") == rows


def test_the_sign_of_a_printed_nan_kills_nothing():
    source = '#include <stdio.h>\nvoid f(double x) {\nprintf("%6f", x / x); }'
    assert cells(source, [0.0], "UOI")[3, "-(x / x)"] == "."


def test_a_watched_variable_that_holds_the_pattern_is_set():
    source = """int f(int n) { unsigned char bytes[2]; int word, never;
        bytes[0] = n; word = -16843010; return 0; }"""
    values = tl.watch(tl.from_source(source), [254]).iloc[0]
    assert [values[f"f.{name}"] for name in ("bytes", "word", "never")] == [
        [254, "<unset>"],
        -16843010,
        "<unset>",
    ]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_narrow_bit_field_is_an_int_after_a_change_too(compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    values = ["s.u", "p->u", "s.u = n", "p->u = same(n)", "s.u += n", "p->u /= n", "++s.u", "s.u--"]
    negatives = "".join(f"count += ({value}) - 9 < 0;" for value in values)
    source = f"""int same(int n) {{ return n; }}
    int f(int n) {{ struct {{ unsigned u : 3; }} s = {{0}}, *p = &s; int count = 0;
        {negatives} return count; }}"""
    assert tl.from_source(source, entry="f")(1) == len(values)
