"""Schemata as Untch, Offutt and Harrold wrote them: each mutated operator becomes a call.

`sum > 0` turns into `ror_int(sum, 0, 1)`, which looks up the operator that site 1 has in the active
mutant. A call evaluates all of its arguments and has one type, so it cannot hold every mutant.
"""

from functools import partial

from testlab.c import printer, rules, tree, types
from testlab.c.effects import has_effects
from testlab.c.source import File
from testlab.c.tree import Binary, Expression
from testlab.c.unit import Unit
from testlab.mutation.mutant import Mutant, unspaced
from testlab.mutation.operators.expression import ONE, aor, ror
from testlab.mutation.operators.sites import Site
from testlab.mutation.operators.text import bare_text, span_of
from testlab.mutation.schemata.splicing import INDENT, Splicer, has_directive

# For each metaprocedure, the name and the result of each variant.
_VARIANTS = {
    "aor": {"ADD": "a + b", "SUB": "a - b", "MUL": "a * b", "DIV": "a / b", "MOD": "a % b"}
    | {"LEFT": "a", "RIGHT": "b"},
    "ror": {"LT": "a < b", "LE": "a <= b", "GT": "a > b", "GE": "a >= b", "EQ": "a == b"}
    | {"NE": "a != b", "ALWAYS": "1", "NEVER": "0"},
}
_NAMES = {result: name for family in _VARIANTS.values() for name, result in family.items()}


class Metaprocedures(Splicer):
    """The form in which each mutated operator is a call."""

    def __init__(self, file: File, units: tuple[Unit, ...]) -> None:
        super().__init__(file, units)
        self._sites: dict[Binary, int] = {}
        self._changes = ["{0, 0},  /* the original */"]
        self._procedures: dict[str, tuple[str, types.Type]] = {}

    def hold(self, mutant: Mutant, number: int) -> str:
        if mutant.operator == "LCR":
            return "a call evaluates both operands, so `&&` and `||` would lose their short circuit"
        found = _replaced_operator(mutant)
        if not found:
            return "there are metaprocedures only for arithmetic operators and comparisons"
        site, old, new = found
        if reason := _loss(old, new):
            return reason
        index = self._sites.setdefault(old, len(self._sites) + 1)
        self._changes.append(
            f"{{{index}, {self._variant(old, new)}}},  /* {number}: {mutant.id} */"
        )
        family = "ror" if old.operator in rules.COMPARISONS else "aor"
        type = types.common_type(old.left.type, old.right.type)
        name = self.fresh(f"{family} {type}".replace(" ", "_"))
        self._procedures[name] = family, type
        depth = site.code.depth[old]
        self.splice(old, depth, partial(self._call, name, old, depth))
        return ""

    def _variant(self, old: Binary, new: Expression) -> str:
        if new in (old.left, old.right):
            return self.fresh("LEFT" if new is old.left else "RIGHT")
        if isinstance(new, Binary):
            return self.fresh(_NAMES[f"a {new.operator} b"])
        return self.fresh("ALWAYS" if new is ONE else "NEVER")

    def _call(self, name: str, node: Binary, depth: int) -> str:
        left, right = self._argument(node.left, depth), self._argument(node.right, depth)
        call, span = f"{name}({left}, {right}, {self._sites[node]})", node.origin.extent
        follows_word = span.file.text[span.start - 1].isalnum()  # as in `return-a+b`
        return f" {call}" if follows_word else call

    def _argument(self, node: Expression, depth: int) -> str:
        text = self.text(node.origin.extent, depth)
        return f"({text})" if printer.precedence(node) == printer.COMMA else text

    def front(self) -> list[str]:
        families = dict.fromkeys(family for family, _ in self._procedures.values())
        names = [", ".join(map(self.fresh, _VARIANTS[family])) + "," for family in families]
        originals = ", ".join(["0", *(self._variant(old, old) for old in self._sites)])
        original, change, variant = map(self.fresh, ("original", "change", "variant"))
        active = f"{change}[{self.selector}]"
        procedures = [
            self._procedure(name, family, type, variant)
            for name, (family, type) in self._procedures.items()
        ]
        return [
            _braced("enum ", names) + ";",
            "/* The operator at each site, and the one change that each mutant makes. */\n"
            f"static const int {original}[] = {{{originals}}};\n"
            + _braced(f"static const struct {{ int site, to; }} {change}[] = ", self._changes)
            + ";",
            _braced(
                f"static int {variant}(int site)\n",
                [f"return {active}.site == site ? {active}.to : {original}[site];"],
            ),
            *procedures,
        ]

    def _procedure(self, name: str, family: str, type: types.Type, variant: str) -> str:
        *cases, (last, otherwise) = (
            (self.fresh(label), result)
            for label, result in _VARIANTS[family].items()
            if label != "MOD" or isinstance(type, types.Integer)
        )
        lines = [f"case {label}: return {result};" for label, result in cases]
        lines.append(f"default: return {otherwise};  /* {last} */")
        gives = type if family == "aor" else types.INT
        header = f"static {gives} {name}({type} a, {type} b, int site)\n"
        return _braced(header, [f"switch ({variant}(site)) {{", *lines, "}"])


def _braced(head: str, lines: list[str]) -> str:
    return "".join([f"{head}{{\n", *(f"{INDENT}{line}\n" for line in lines), "}"])


def _replaced_operator(mutant: Mutant) -> tuple[Site, Binary, Expression] | None:
    """The operation that a mutant of AOR or ROR changes, and what it becomes."""
    if not (mutant.sites and mutant.function):
        return None
    text = unspaced(mutant.edit.text)
    for site, *_ in mutant.sites.sites:
        old = site.node
        if span_of(old) != mutant.edit.span or not isinstance(old, Binary):
            continue
        if old.operator in rules.ARITHMETIC + rules.COMPARISONS and old not in site.code.static:
            for new in (*aor(site), *ror(site)):
                bare = unspaced(bare_text(old, new))
                if text in (bare, f"({bare})"):
                    return site, old, new
    return None


def _loss(old: Binary, new: Expression) -> str:
    """Why a call would not mean what the mutant's own text means."""
    if old.origin.copies > 1 or old.origin.quoted:
        return "a macro copies or quotes it"
    if has_directive(old):
        return "a directive of the preprocessor stands in it"
    if not (old.left.type.is_arithmetic and old.right.type.is_arithmetic):
        return "an operand is not a number"
    if has_effects(old):
        return "an operand has a side effect, and a call may change their order"
    if types.promoted(new.type) != types.promoted(old.type):
        return "the operand that stays has another type than the metaprocedure gives"
    kept = (new, *new.children())
    if any(_may_crash(operand) for operand in old.children() if operand not in kept):
        return "a call would still evaluate the operand that is dropped, which may crash"
    return ""


def _may_crash(node: tree.Node) -> bool:
    for part in node.walk():
        match part:
            case tree.Index() | tree.Call() | tree.Unary(operator="*") | tree.Member(operator="->"):
                return True
            case Binary(operator="/" | "%" | "<<" | ">>", type=types.Integer()):
                return True
    return False
