"""Relations: their expressions, their files, and checking them on one program."""

import random
import subprocess
from pathlib import Path

import pytest

import testlab as tl
from testlab.c import types
from testlab.metamorphic.relations.expressions import CExpression

TWICE = "#define LIMIT 50\nenum { RED = 4 };\nint twice(int n) { return 2 * n; }"
CLEAN = """\
[[relation]]
name = "next"
when = "n < LIMIT"
follow_up = { n = "n + 1" }
holds = "result2 == result + 2"
"""


@pytest.fixture(scope="module")
def twice():
    return tl.from_source(TWICE)


def evaluate(program, text, **scope):
    return CExpression(text, program, dict.fromkeys(scope, types.UNKNOWN), 1e-9)(scope)


def statuses(program, relations, tests):
    return [each.status for each in tl.check_relations(program, relations, tests).values()]


@pytest.mark.needs("gcc")
def test_arithmetic_agrees_with_the_compiler(twice, tmp_path):
    chance = random.Random(0)

    def expression(depth):
        if not depth:
            return chance.choice(["a", "b", "3", "-7", "2.5", "'x'", "RED"])
        x, y, z = (expression(depth - 1) for _ in range(3))
        forms = [f"({x} {sign} {y})" for sign in ("+", "-", "*", "&&", "||")]
        forms += [f"(({x}) {sign} ({y}))" for sign in ("<", ">=", "==", "!=")]
        forms += [f"({x} / -3)", f"((long){x} % 5)", f"({x} ? {y} * 1.0 : {z} * 1.0)", f"(!{x})"]
        return chance.choice([*forms, f"fabs({x})", f"((long){x} >> 1)", f"((long){x} & 6)"])

    texts = [expression(2) for _ in range(400)]
    prints = "".join(f'printf("%.17g\\n", (double)({text}));' for text in texts)
    head = "#include <math.h>\n#include <stdio.h>\nenum { RED = 4 };"
    (tmp_path / "e.c").write_text(f"{head} int main(void) {{ long a = -11, b = 0; {prints} }}")
    subprocess.run(["gcc", "-w", "e.c", "-lm", "-o", "e"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "e"], text=True).split()
    assert [evaluate(twice, text, a=-11, b=0) for text in texts] == list(map(float, printed))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("reverse(v)", [2, 1, 3]),
        ("sorted(v) == concat(1, slice(sorted(v), 1))", 1),
        ("map(x, v, x * len(v))", [9, 3, 6]),
        ("all(i, range(2), any(x, v, x == i + 1))", 1),
        ("sum(v) + min(v) + max(v[0], 9) + count(v, 1)", 17),
        ('concat(toupper(s), " ", reverse(s))', "AB bA"),
        ("s[0] == 'A' && s[2] == 0 && strlen(s) == 2 && s == \"Ab\"", 1),
        ('numbers("x=-3, 2.5e1")', [-3, 25.0]),
        ('join(reverse(words("a b")), "-")', "b-a"),
        ('atoi(" 12x") + atof("0.5")', 12.5),
        ("p.x + p->x + *v", 13),
        ("INT_MAX + LIMIT", 2**31 + 49),
        ("near(1, 1 + 1e-12) + near(1e-16, -1e-16) + near(1e-16, -1e-16, 1e-12)", 2),
        ("isnan(sqrt(-1)) && isinf(1.0 / 0)", 1),
    ],
)
def test_values(twice, text, value):
    assert evaluate(twice, text, v=[3, 1, 2], s="Ab", p={"x": 5}) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('system("ls")', "Unknown function 'system'"),
        ("twice(1)", "Unknown function 'twice'"),
        ("v.__class__", "has no field __class__"),
        ("n = 3", "may change nothing"),
        ("n++", "may change nothing"),
        ("&n", "computes with values only"),
        ("({ 1; })", "one expression"),
        ("0 < n < 9", "do not chain"),
        ("n > 0 and n < 9", "as &&"),
        ("1 << 99999999999", "limit of 1,024 bits"),
        ("range(1000000000000)", "limit of 1,000,000"),
        ("map(x, range(999999), range(999999))", "limit of 5,000,000 steps"),
        ("v[3]", "has no element 3"),
        ("1 / (n - n)", "divides by zero"),
        ("sqrt(1, 2)", "does not apply"),
        ("(" * 600 + "1" + ")" * 600, "limit of 1,000 tokens"),
    ],
    ids=lambda value: value[:20],
)
def test_an_expression_can_only_compute(twice, text, message):
    with pytest.raises(tl.LabError, match=message):
        evaluate(twice, text, v=[3, 1, 2], n=1)


@pytest.mark.parametrize("name", ["sine", "sort", "triangle_area"])
def test_a_subject_keeps_its_relations(name):
    assert tl.check_relations(tl.load(name)).passed


def test_a_violation_is_counted_and_shrunk_within_the_domain():
    program = tl.from_source("int f(int n) { return n > 30 ? n : 2 * n; }")
    relation = tl.Relation("next", {"n": "n + 1"}, "result2 == result + 2", when="n % 2")
    finding = tl.check_relations(program, relation, [1, 2, 70001, 90001])["next"]
    assert (finding.status, len(finding.applied), len(finding.violated)) == ("violated", 3, 2)
    small = finding.counterexample.source.arguments["n"]
    assert 30 < small < 1000
    assert small % 2


def test_a_relation_that_never_applied_has_not_passed(twice):
    findings = tl.check_relations(twice, tl.Relation("r", {"n": "0"}, "result2", when="n < 0"), [1])
    assert (findings["r"].status, findings.passed) == ("never applied", False)


def test_a_crash_violates_and_expected_values_are_ignored():
    program = tl.from_source("int f(int n) { return 12 / n; }")
    relation = tl.Relation("r", {"n": "n - 1"}, "result2 >= result")
    finding = tl.check_relations(program, relation, [{"n": 3, "expected": 99}, {"n": 1}])["r"]
    assert finding.violated.names == ("t2",)
    assert "divided by zero" in repr(finding.counterexample)


def test_python_functions_and_several_follow_ups(twice):
    def holds(result, result2, result3, input3, near):
        return near(result3, result + result2) and result3 == 2 * input3["n"]

    relation = tl.Relation(
        "sum", [lambda: (7,), lambda n: {"n": n + 7}], holds, when=lambda n: n > 0
    )
    assert len(tl.check_relations(twice, relation, [-1, 4, 5])["sum"].applied) == 2
    assert statuses(twice, relation, [4]) == ["passed"]


def test_a_function_cannot_spoil_the_test_that_it_is_given():
    def follow_up(items):
        items.reverse()
        return {"items": items}

    sort = tl.load("sort")
    relation = tl.Relation("r", follow_up, "result2 == result")
    (pair,) = tl.check_relations(sort, relation, [([3, 1, 2], 3)])["r"].pairs
    assert [t.arguments["items"] for t in (pair.source, *pair.follow_ups)] == [[3, 1, 2], [2, 1, 3]]


def test_main_with_arguments_and_input():
    program = tl.from_source(
        "#include <stdio.h>\n#include <stdlib.h>\nint main(int argc, char **argv) {"
        ' int n, s = atoi(argv[1]); while (scanf("%d", &n) == 1) s += n;'
        ' printf("sum %d\\n", s); return s < 0; }'
    )
    relations = [
        tl.Relation("order", {"stdin": "join(reverse(words(stdin)))"}, "stdout2 == stdout"),
        tl.Relation(
            "more", {"args": ["atoi(args[0]) + 1"]}, "numbers(result2)[0] == numbers(result)[0] + 1"
        ),
        tl.Relation("status", {"args": ["-99"]}, "status2 == status"),
    ]
    tests = [{"args": ["4"], "stdin": "1 2 3"}]
    assert statuses(program, relations, tests) == ["passed", "passed", "violated"]


def test_structs_strings_and_state():
    later = tl.Relation("r", {"today": {"year": "today.year + 400"}}, "result2.day == result.day")
    assert statuses(tl.load("next_date"), later, [{"year": 1900, "month": 2, "day": 28}]) == [
        "passed"
    ]
    program = tl.from_source(
        "int seen; int f(const char *s, char c) { while (*s) seen += *s++ == c; return seen; }"
    )
    doubled = tl.Relation("r", {"s": "concat(s, s)"}, "result2 == 2 * result", when="c != 'z'")
    calls = [{"test": "two", "s": "aba", "c": "a"}, {"test": "two", "s": "é b", "c": "b"}]
    assert statuses(program, doubled, calls) == ["passed"]


def test_a_parameter_called_result_does_not_hide_the_result():
    program = tl.from_source("int f(int result, int input) { return result + input; }")
    holds = "result == input1.result + input && result2 == result + 1"
    relation = tl.Relation("r", {"input": "input + 1"}, holds, when="result == 2")
    assert statuses(program, relation, [(2, 5)]) == ["passed"]


def test_a_relation_may_belong_to_a_group():
    area = tl.load("triangle_area")
    groups = tl.group(tl.paths(area, area.suite()))
    for given in (groups["C"], (9, 2, 9)):
        relation = tl.Relation("r", {"b": "b / 2"}, "result2 > 0", group=given)
        assert tl.check_relations(area, relation)["r"].applied == groups["C"].suite
    with pytest.raises(tl.LabError, match=r"letters change with the tests.*'b': 4"):
        tl.check_relations(area, tl.Relation("r", {}, "1", group="C"))


@pytest.mark.parametrize(
    ("follow_up", "holds", "message"),
    [
        ({"n": "m + 1"}, "1", "Unknown variable 'm'"),
        ({"m": "n + 1"}, "1", "Unknown parameter 'm'"),
        ({"n": "n"}, "1 || result3", "Unknown variable 'result3'"),
        ({"n": "n"}, lambda reslt: True, "Did you mean 'result'"),
        ({"n": "n"}, lambda result: result / 0, "raised ZeroDivisionError"),
        ({"n": "n"}, lambda result: None, "true or false, but this gives None"),
        ({"n": "n + INT_MAX"}, "1", "2147483650 does not fit int"),
        ({"n": "n / 2.0"}, "1", "1.5 is not a whole number"),
        (lambda n: n, "1", "Give a dict"),
    ],
)
def test_an_error_names_the_relation_and_the_input(twice, follow_up, holds, message):
    with pytest.raises(tl.LabError, match=message) as raised:
        tl.check_relations(twice, tl.Relation("mine", follow_up, holds), [3])
    assert "'mine'" in str(raised.value)
    assert "(n=3)" in str(raised.value)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# café\n{CLEAN}".encode("utf-16"),
        CLEAN.replace("[[relation]]", "[[Relations]]").replace("follow_up", "Follow-Up").encode(),
        CLEAN.replace("[[relation]]", "[relation]").encode(),
        CLEAN.replace('{ n = "n + 1" }', '[{ n = "n + 1" }]').encode(),
    ],
    ids=range(6),
)
def test_a_file_as_people_save_it(twice, tmp_path, data):
    (path := tmp_path / "r.toml").write_bytes(data)
    finding = tl.check_relations(twice, path, [1, 2, 60])["next"]
    assert (finding.status, len(finding.applied)) == ("passed", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "There are 0 relations"),
        (CLEAN * 2, "2 relations are called 'next'"),
        (CLEAN.replace("holds", "hodls"), "Did you mean 'holds'"),
        (CLEAN.rpartition("holds")[0], "has no `holds`"),
        (CLEAN.replace('{ n = "n + 1" }', '"n + 1"'), "Name the parameters"),
        (CLEAN.replace('"next"', "“next”"), "line 2.*\n.*\n.*straight"),
        (CLEAN + "tolerance = 5", "from 0 to below 1"),
        ("format = 2\nnew = 1\n" + CLEAN, "Upgrade"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (path := tmp_path / "r.toml").write_text(text, "utf-8")
    with pytest.raises(tl.LabError, match=rf"r\.toml.*{message}"):
        tl.load_relations(path)


def test_a_stored_file_of_format_1_still_reads():
    path = Path(__file__).parents[1] / "stored" / "relations-1.toml"
    findings = tl.check_relations(tl.load("triangle_area"), path)
    assert {name: len(each.applied) for name, each in findings.items()} == {"legs": 4, "scaled": 2}
    assert findings.passed


@pytest.mark.parametrize(
    ("holds", "message"),
    [
        ("result2 == result**2", r"no `\*\*`"),
        ("result2 == result^2", "exclusive or"),
        ("result2 == 2 * n2", r"Write input2\.n"),
        ("result2 / 2.0", "true or false, but this gives"),
        ('strcat("a", "b")', "called concat"),
        ('len(concat("a", 5))', r"use text\("),
    ],
)
def test_a_slip_is_not_taken_for_a_verdict(twice, holds, message):
    with pytest.raises(tl.LabError, match=message):
        tl.check_relations(twice, tl.Relation("r", {"n": "n + 1"}, holds), [3])


def test_a_text_of_one_digit_is_not_a_char():
    program = tl.from_source("int main(int argc, char **argv) { return 0; }")
    relation = tl.Relation("r", {"args": ["2 * args[0]"]}, "result2 == result")
    with pytest.raises(tl.LabError, match=r"'2' is not a number.*atoi"):
        tl.check_relations(program, relation, [("2",)])


def test_a_broken_relation_is_an_error_on_a_mutant_too(twice):
    with pytest.raises(tl.LabError, match="has no field"):
        tl.check_relations(tl.mutate(twice)[0], tl.Relation("r", {}, "result2.x == 1"), [3])


def test_an_array_shrinks_with_its_length():
    program = tl.from_source("int last(int *a, int n) { return a[n - 1]; }")
    relation = tl.Relation("r", {"a": "reverse(a)"}, "result2 == result")
    small = tl.check_relations(program, relation, [([1, 3, 5, 7, 9], 5)])["r"].counterexample
    assert (len(small.source.arguments["a"]), small.source.arguments["n"]) == (2, 2)


def test_unsigned_conditions_wrap_and_floats_get_their_own_tolerance():
    program = tl.from_source("unsigned f(unsigned x) { return x * 2654435761u; }")
    relations = [
        tl.Relation("next", {"x": "x + 1"}, "result2 == result + 2654435761u"),
        tl.Relation("flipped", {"x": "~x"}, "result2 + result == -2654435761u"),
    ]
    assert statuses(program, relations, [0, 1, 2, 77]) == ["passed"] * 2
    program = tl.from_source("float f(float x) { return x * x; }")
    tripled = "r", {"x": "3 * x"}, "near(result2, 9 * result)"
    assert statuses(program, tl.Relation(*tripled), [0.1, 1.7]) == ["passed"]
    strict = tl.check_relations(program, tl.Relation(*tripled, tolerance=1e-12), [0.1, 1.7])
    assert not strict
    assert "rounding" in repr(strict["r"].counterexample)


def test_a_group_keeps_its_own_threshold():
    area = tl.load("triangle_area")
    narrow = tl.group(tl.paths(area, area.suite()), 0.8)["A"]
    relation = tl.Relation("r", {}, "result2 == result", group=narrow)
    assert len(tl.check_relations(area, relation)["r"].applied) == len(narrow.suite) == 2


def test_an_unread_follow_up_and_an_exit_are_named(twice):
    with pytest.warns(tl.LabWarning, match="leave out result2"):
        tl.check_relations(twice, tl.Relation("r", {}, "result == result"), [1])
    program = tl.from_source("#include <stdlib.h>\nint f(int x) { if (x < 0) exit(2); return x; }")
    with pytest.raises(tl.LabError, match=r"Run 2 called exit\(2\)"):
        tl.check_relations(program, tl.Relation("r", {"x": "x - 1"}, "result2 < result"), [0])


def test_a_long_run_is_told_from_an_endless_one():
    program = tl.from_source("long f(long n) { long k = 0; while (n) n--, k++; return k; }")
    relation = tl.Relation("r", {"n": "n + 3000000"}, "result2 == result + 3000000")
    finding = tl.check_relations(program, relation, [5, -4000000])["r"]
    assert finding.violated.names == ("t2",)
