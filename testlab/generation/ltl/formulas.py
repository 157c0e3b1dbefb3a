"""Formulas of linear temporal logic: how they are read, and how they are written."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from testlab.c.source import File, Span
from testlab.support.errors import LabError

if TYPE_CHECKING:
    import lark

MAX_LENGTH = 10_000  # characters
MAX_DEPTH = 200
MAX_SIZE = 2_000  # operators and atoms, once `<->`, `W` and `R` are written out
ATOMS = ("name", "def", "use", "condition")

_GRAMMAR = r"""
?formula: implication | implication IFF formula -> infix
?implication: disjunction | disjunction IMPLIES implication -> infix
?disjunction: conjunction | disjunction OR conjunction -> infix
?conjunction: until | conjunction AND until -> infix
?until: unary | unary (UNTIL | WEAK | RELEASE) until -> infix
?unary: (NOT | NEXT | EVENTUALLY | ALWAYS) unary -> prefix
      | (TRUE | FALSE | NAME | CONDITION) -> atom
      | ACCESS "(" VARIABLE ")" -> access
      | "(" formula ")"

IFF.2: /<->|<=>|[↔⇔⟷≡]|equivalent\b/
IMPLIES.2: /->|=>|[→⇒⟶⟹]|implies\b/
OR.2: /\|\|?|\\\/|∨|or\b/
AND.2: /&&?|\/\\|∧|and\b/
UNTIL.2: /(U|(strong)?until)\b/
WEAK.2: /(W|weakuntil)\b/
RELEASE.2: /(R|V|release)\b/
NOT.2: /[!~¬]|not\b/
NEXT.2: /X/ JOINED | /[○◯]|next\b/
EVENTUALLY.2: /F/ JOINED | /<>|[◇◊♢⋄]|eventually\b/
ALWAYS.2: /G/ JOINED | /\[\]|[□◻☐]|always\b/
JOINED: /(?=[XFG]*(\b|b\d|entry|exit|def|use))/
TRUE.2: /true\b|⊤/
FALSE.2: /false\b|⊥/
ACCESS.2: /(def|use)\b/
NAME: /(?!(U|W|R|V|and|or|until|implies)\b)[^\W\d]\w*/
VARIABLE: /[^\W\d]\w*/
CONDITION: /\{("(\\.|[^"\\])*"|'(\\.|[^'\\])*'|[^{}"'])*\}/
%ignore /\s+/
"""  # noqa: RUF001
_CORE = {"NOT": "!", "NEXT": "X", "EVENTUALLY": "F", "ALWAYS": "G", "TRUE": "true"}
_CORE |= {"UNTIL": "U", "AND": "&", "OR": "|", "IMPLIES": "->", "FALSE": "false"}
_LOOSENESS = {"U": 1, "&": 2, "|": 3, "->": 4}
_TERM = r"(?:[a-z]\w*\([\w, ]*\)|[\w.'\[\]]+)"
_OPERAND = rf"-?{_TERM}(?:(?:->|\s*[-+*/%]\s*){_TERM})*"
_COMPARISON = re.compile(rf"(?<![\w.]){_OPERAND}\s*(?:[=!<>]=|[<>=])\s*{_OPERAND}")


@dataclass(frozen=True, repr=False)
class Formula:
    """An operator with its operands, or an atom with its name, variable or C as `text`."""

    operator: str  # true false ! X F G U & | ->, or one of ATOMS
    operands: tuple["Formula", ...] = ()
    text: str = ""
    where: Span | None = field(default=None, compare=False)  # an atom's text, as it was typed

    def walk(self) -> Iterator["Formula"]:
        """Every subformula, each after its operands."""
        for operand in self.operands:
            yield from operand.walk()
        yield self

    @cached_property
    def size(self) -> int:
        return 1 + sum(operand.size for operand in self.operands)

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    def __str__(self) -> str:
        match self.operator, self.operands:
            case "condition", _:
                return f"{{{self.text}}}"
            case "def" | "use", _:
                return f"{self.operator}({self.text})"
            case operator, (only,):
                inner = only._within(0)
                gap = "" if operator == "!" or inner.startswith("(") else " "
                return operator + gap + inner
            case operator, (left, right):
                level = _LOOSENESS[operator]
                if operator in ("U", "->"):  # these group to the right, and the others to the left
                    return f"{left._within(level - 1)} {operator} {right._within(level)}"
                return f"{left._within(level)} {operator} {right._within(level - 1)}"
        return self.text or self.operator

    def _within(self, looseness: int) -> str:
        """In parentheses, if it binds more loosely than its place allows."""
        return f"({self})" if _LOOSENESS.get(self.operator, 0) > looseness else str(self)


def parse(text: str) -> Formula:
    """
    >>> parse("[](b1 -> <>{d == 40}) && not def(d)")
    <Formula G(b1 -> F {d == 40}) & !def(d)>
    """
    import lark

    if not isinstance(text, str):
        raise LabError(f'A formula is text, such as "F exit", and not {reprlib.repr(text)}.')
    if len(text) > MAX_LENGTH:
        raise LabError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters.")
    file = File("formula", text)
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedCharacters as error:
        raise _malformed(file, error.pos_in_stream or 0, error.allowed) from None
    except lark.UnexpectedToken as error:
        position = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        raise _malformed(file, position or 0, error.expected) from None
    built: dict[int, Formula] = {}
    for node in tree.iter_subtrees():  # operands first
        parts = [built.get(id(child), child) for child in node.children]
        formula = built[id(node)] = _build(file, node.data, parts)
        if formula.depth > MAX_DEPTH or formula.size > MAX_SIZE:
            raise LabError(
                f"The formula is past the limit of {MAX_DEPTH} levels or {MAX_SIZE:,} operators "
                "and atoms. Check its parts one at a time."
            )
    return built[id(tree)]


@cache
def _parser() -> "lark.Lark":
    import lark

    return lark.Lark(_GRAMMAR, start="formula", parser="lalr")


def _build(file: File, rule: str, parts: list[Any]) -> Formula:
    if rule == "infix":
        return _infix(parts[1].type, parts[0], parts[2])
    if parts[0].type in _CORE:
        return Formula(_CORE[parts[0].type], tuple(parts[1:]))
    token = parts[-1]
    braces = 1 if token.type == "CONDITION" else 0  # characters to leave out at each end
    where = Span(file, token.start_pos + braces, token.end_pos - braces)
    operator = str(parts[0]) if rule == "access" else token.type.lower()
    return Formula(operator, (), where.text.strip(), where)


def _infix(operator: str, a: Formula, b: Formula) -> Formula:
    match operator:
        case "IFF":
            return Formula("&", (Formula("->", (a, b)), Formula("->", (b, a))))
        case "WEAK":
            return Formula("|", (Formula("U", (a, b)), Formula("G", (a,))))
        case "RELEASE":
            return Formula("!", (Formula("U", (Formula("!", (a,)), Formula("!", (b,)))),))
    return Formula(_CORE[operator], (a, b))


def _malformed(file: File, position: int, expected: set[str]) -> LabError:
    rest = file.text[position:]
    # Blank out what is in braces, and the operators that look like comparisons.
    bare = re.sub(
        r"\{[^{}]*\}?|(?!\b->\b)<?[-=]>|<>|\[\]", lambda found: "#" * len(found[0]), file.text
    )
    unclosed = bare.count("(", 0, position) - bare.count(")", 0, position)
    nearby = _COMPARISON.finditer(bare, max(0, position - 100), position + 100)
    found = next((match for match in nearby if match.start() <= position < match.end()), None)
    if found:
        position, problem = found.start(), f"a C condition goes in braces, as in {{{found[0]}}}"
    elif re.match(r"[=!<>]=|[-+*%<>=\d]", bare[position:]):
        problem = "a C condition goes in braces, as in {x + 1 > y}"
    elif re.search(r"\b(def|use)\s*(\(\s*\w*\s*)?$", bare[:position]):
        problem = "def and use take the name of one variable, as in def(x)"
    elif "CONDITION" in expected and rest.startswith("{"):
        problem = "this brace, or a quote after it, is never closed"
    elif "CONDITION" in expected:
        problem = "expected a formula here, such as exit, b1, def(x) or {x > 0}"
    elif not rest.strip():
        problem = "a closing parenthesis is missing"
    elif rest.startswith(")") and not unclosed:
        problem = "this parenthesis closes nothing"
    else:
        problem = "expected an operator here: U, &, | or ->"
    return LabError(Span(file, position, position).point(problem))
