"""Random C programs with tests for them, to hold the model against the compiler."""

import random

import testlab as tl
from testlab.programs.conditions import assumption
from testlab.suites.calls import EntryCall

KINDS = ("numbers", "array", "text", "state", "main")
TYPES = ("int", "int", "int", "unsigned", "signed char", "unsigned char", "short", "long", "_Bool")
CONSTANTS = (0, 0, 1, 1, 2, 3, 5, 7, 10, 32, 50, 60, 100, 127, 255, -1, -2, 1 << 24, 2147483647)
HEADERS = "".join(f"#include <{each}.h>\n" for each in ("ctype", "stdio", "stdlib", "string"))
SIGNATURES = {
    "numbers": "int f(signed char a, int b)",
    "array": "int f(int *input, int a, int b)",
    "text": "int f(char *output, signed char a, int b)",
    "state": "int f(signed char a, int b)",
    "main": "int main(int argc, char **argv)",
}
ASSUMPTION = "0 <= b && b <= 3"


class Writer:
    def __init__(self, seed, kind):
        self.random, self.kind = random.Random(seed), kind
        self.pick = self.random.choice
        self.numbers = ["a", "b", "x", "y", "x", "y"] + ["g", "kept"] * (kind == "state")
        self.extras = self.random.sample(("table", "struct", "pointer", "call", "print", "exit"), 2)
        self.counters, self.labels = [], 0

    def source(self):
        body = " ".join(self.statement(2) for _ in range(self.random.randint(2, 4)))
        lines = [
            "struct pair { short first; int second; };",
            f"{self.pick(TYPES)} g = {self.pick(CONSTANTS)};",
            f"enum {{ DEEPEST = {self.pick((2, 3, 70))} }};",
            "int down(int n) { return n < 1 || n > DEEPEST ? 0 : 2 + down(n - 1); }",
            "int bump(int *p) { if (*p == 55) g++; return ++*p; }",
            SIGNATURES[self.kind] + " {",
            'int a = 0, b = argc > 1 ? atoi(argv[1]) : 2; scanf("%d", &a);' * (self.kind == "main"),
            f"{self.pick(TYPES)} x = {self.pick(('0', '1', 'a'))}; int y = 0;",
            "static int kept;" * (self.kind == "state"),
            "int t[4] = {1, 2};" * ("table" in self.extras),
            "struct pair s = {1, 2}, u = s;" * ("struct" in self.extras),
            "int z = 0, *p = &y;" * ("pointer" in self.extras),
            body.replace("; ", ";\n"),
            f"return {self.pick((self.condition(), self.expression(1), 'y'))};\n}}",
        ]
        return HEADERS + "\n".join(filter(None, lines))

    def place(self):
        index = self.pick([*self.counters, "b", "y & 3"])
        places = {
            "table": [f"t[({index}) & 3]", "t[b]"],
            "struct": ["s.first", "s.second", "u.second"],
            "pointer": ["(*p)", "z"],
            "array": [f"input[{index}]"] * 3,
            "text": [f"output[{index}]"] * 3,
        }
        more = [each for name in (*self.extras, self.kind) for each in places.get(name, ())]
        return self.pick(self.numbers[2:] + more)

    def expression(self, depth):
        if depth == 0 or self.random.random() < 0.25:
            constant = f"({self.pick(CONSTANTS)})"
            return self.pick((constant, self.place(), self.pick(self.numbers + self.counters * 2)))
        a, b = self.expression(depth - 1), self.expression(depth - 1)
        forms = [f"({a} {each} {b})" for each in "++--&|^"]
        forms += [f"({a} {each} {self.pick((2, 3, 7))})" for each in ("*", "/", "%", "<<", ">>")]
        forms += [f"({a} {self.pick('*/%')} {b})", f"({self.pick(TYPES)}){a}", f"abs((int){a})"]
        forms += [
            f"({self.condition()} ? {a} : {b})",
            *[f"down({a})"] * 3 * ("call" in self.extras),
        ]
        return self.pick(forms)

    def condition(self):
        a, b = self.pick((self.place(), *self.counters)), self.pick((0, 1, 3, 9, 40, 55, "a", "y"))
        simple = f"{a} {self.pick(('<', '<=', '==', '==', '!=', '>', '>'))} {b}"
        if self.random.random() < 0.2:
            return f"({simple} {self.pick(('&&', '||'))} {self.condition()})"
        return f"({simple})"

    def simple(self):
        place, value = self.place(), self.expression(2)
        forms = [f"{place} = {value};", f"{place} += {self.expression(1)};", f"{place}++;", "y++;"]
        special = {
            "struct": ["u = s;"],
            "pointer": [f"p = {self.condition()} ? &y : &z;", "bump(p);"],
            "call": ["x = bump(&y);"],
            "print": [f'printf("%d,", (int){place});', "putchar('a' + b);"],
            "exit": [f"if {self.condition()} exit(b);"],
            "text": ["y = strlen(output);", "x = isdigit(output[b]) != 0;"],
            "state": ["g++;", "kept += b;"],
            "main": ['x = scanf("%d", &y);', "y = getchar();", 'scanf(" ");', 'printf("%d", y);'],
        }
        return self.pick(forms + [s for n in (*self.extras, self.kind) for s in special.get(n, ())])

    def block(self, depth):
        return " ".join(self.statement(depth - 1) for _ in range(self.random.randint(1, 2)))

    def statement(self, depth):
        kind = self.pick(("loop", "loop", "if", "if", "switch", "jump", "simple", "simple"))
        if kind == "jump":
            jump = self.pick(["return y", *["break", "continue"] * bool(self.counters)])
            return f"if {self.condition()} {jump};"
        if depth == 0 or kind == "simple":
            return self.simple()
        if kind == "if":
            return f"if {self.condition()} {{ {self.block(depth)} }} else {{ {self.simple()} }}"
        if kind == "switch":
            cases = (f"case {n}: {self.simple()} {self.pick(('', 'break;'))}" for n in (0, 2, 55))
            return f"switch ({self.expression(0)}) {{ {' '.join(cases)} default: y--; }}"
        return self.loop(depth)

    def loop(self, depth):
        self.labels += 1
        i, label = f"i{self.labels}", f"again{self.labels}"
        ends = {"text": [f"output[{i}]"] * 3, "main": [f"(y = getchar()) != EOF && {i} < 99"] * 2}
        counted = [f"{i} < {each}" for each in ("a && a < 200", "a && a < 200", "b", 3, 70)]
        goes_on = self.pick(counted + ends.get(self.kind, []))
        self.counters.append(i)
        body = self.block(depth)
        self.counters.pop()
        forms = [
            f"for (int {i} = 0; {goes_on}; {i}++) {{ {body} }}",
            f"{{ int {i} = -1; while ({i}++, {goes_on}) {{ int unset; {body} unset = y; }} }}",
            f"{{ int {i} = 0; do {{ {body} }} while ({i}++, {goes_on}); }}",
            f"for (int {i} = 0;; {i}++) {{ if (!({goes_on})) break; {body} }}",
            f"{{ int {i} = 0; {label}: do {{ {body} }} while (0);"
            f" {i}++; if ({goes_on}) goto {label}; }}",
        ]
        return self.pick(forms)

    def call(self):
        pick, length = self.pick, self.pick((0, 1, 2, 4, 5, 9, 60, 150))
        a, b = pick((self.random.randint(-128, 127), pick(range(6)))), pick(range(4))
        if self.kind == "array":
            values = pick(((0,), (0, 1), range(60), CONSTANTS))
            return {"input": [pick(values) for _ in range(length)], "a": length - b % 2, "b": b}
        text = "".join(pick(pick(("ab", "1 2\n", "7(-x\t"))) for _ in range(length))
        if self.kind == "main":
            return {
                "args": pick(([], [str(b)], ["x"])),
                "stdin": pick((f"{a} ", f"{a}", "")) + text,
            }
        return {"output": text, "a": a, "b": b} if self.kind == "text" else {"a": a, "b": b}

    def tests(self, count):
        if self.kind == "numbers" and count >= 1024:
            return [(a, b) for a in range(-128, 128) for b in range(4)]
        lengths = (1, 2, 3, 10, 70) if self.kind == "state" else (1,)
        return [
            tl.Test(f"t{n}", tuple(EntryCall(self.call()) for _ in range(self.pick(lengths))))
            for n in range(count)
        ]


def subject(seed, tests):
    """A program, its assumption, and so many tests that meet it: for "numbers", 1,024 are all."""
    writer = Writer(seed, kind := KINDS[seed % len(KINDS)])
    program = tl.from_source(writer.source(), entry="main" if kind == "main" else "f")
    given = None if kind == "main" else assumption(program, ASSUMPTION)
    return program, given, program.suite(writer.tests(tests))
