"""pycparser, taught to record where each node starts and ends, and to read old-style C."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pycparser import c_ast, c_lexer, c_parser

from testlab.c.reading.lexer import TOKEN, nesting

Range = tuple[int, int]  # the positions of a first and a last token
ParseError = c_parser.ParseError

BUILTIN_TYPES = """__builtin_va_list __auto_type __int128_t __uint128_t __float128 __fp16 __bf16
    _Float16 _Float32 _Float64 _Float128 _Float32x _Float64x""".split()  # noqa: SIM905
_KEPT_AS_TEXT = ("__builtin_offsetof", "__builtin_types_compatible_p", "__builtin_choose_expr")
_ASSEMBLY = ("asm", "__asm", "__asm__")
_GNU_KEYWORDS = ("const", "inline", "restrict", "signed", "volatile")
_SPELLINGS = {f"__{word}{tail}": word for word in _GNU_KEYWORDS for tail in ("", "__")}
_C23_SPELLINGS = {
    "alignas": "_Alignas",
    "alignof": "_Alignof",
    "bool": "_Bool",
    "constexpr": "_Constexpr",
    "static_assert": "_Static_assert",
    "thread_local": "_Thread_local",
    "typeof_unqual": "__typeof_unqual__",
}
_KINDS = {
    **dict.fromkeys(("typeof", "__typeof", "__typeof__", "__typeof_unqual__"), "TYPEOF"),
    **dict.fromkeys(("_Alignof", "__alignof", "__alignof__"), "SIZEOF"),
    **dict.fromkeys(_ASSEMBLY, "INVALID"),
    "offsetof": "ID",
    "_BitInt": "_BITINT",
    "_Constexpr": "CONSTEXPR",
}


@dataclass(eq=False)
class WholeDeclaration:
    """A whole declaration, which pycparser gives as a list with a node for each name."""

    parts: list[Any]


@dataclass(eq=False)
class ExpressionStatement:
    expression: Any


@dataclass(eq=False)
class BareLabel:
    """A label without its statement, which pycparser would put inside it."""

    name: str | None  # None for `case` and `default`
    values: list[Any]


@dataclass(eq=False)
class Labelled:
    """A statement with labels, where no block surrounds them."""

    block_items: list[Any]


@dataclass(eq=False)
class Builtin:
    name: str
    coord: None = None  # pycparser asks every operand for one


@cache
def _kind(text: str) -> str:
    match = TOKEN.match(text)
    lexical = match.lastgroup if match else None
    if lexical in ("number", "character", "string"):
        return "STRING_LITERAL" if lexical == "string" else "INT_CONST_DEC"
    if text in _KINDS or not text.isascii():
        return _KINDS.get(text, "ID")
    lexer = c_lexer.CLexer(lambda *_: None)
    lexer.input(text)
    token = lexer.token()
    return token.type if token else "INVALID"


def _recorded(method: Callable[..., Any]) -> Callable[..., Any]:
    """Make a grammar rule record the tokens that its node covers."""

    def rule(self: "Parser", **options: Any) -> Any:
        first = self._tokens._index
        node = method(self, **options)
        self.record(node, first)
        return node

    return rule


class Parser(c_parser.CParser):
    def __init__(self, type_names: list[str] = BUILTIN_TYPES) -> None:
        super().__init__(dialect="c23")  # the compiler has said what is allowed
        self.has_c23_keywords = False
        self._scope_stack = [dict.fromkeys(type_names, True)]
        self._ranges: dict[Any, list[Range]] = {}
        self.specifiers_end: dict[int, int] = {}

    def read(self, words: list[str]) -> list[Any]:
        """Parse top-level declarations. Type names from earlier calls stay known."""
        self._start(words)
        return self._parse_translation_unit()

    def read_statement(self, words: list[str]) -> Any:
        self._start(words)
        statement = self._parse_statement()
        if self._peek() is not None:
            raise ParseError("more than one statement")
        return statement

    def _start(self, words: list[str]) -> None:
        spellings = _SPELLINGS | _C23_SPELLINGS if self.has_c23_keywords else _SPELLINGS
        spelled = (spellings.get(word, word) for word in words)
        tokens = (c_lexer.Token(_kind(word), word, 1, 1, "") for word in spelled)
        self._tokens = c_parser._TokenStream(lambda: next(tokens, None))
        del self._scope_stack[1:]

    @property
    def position(self) -> int:
        return self._tokens._index

    def record(self, node: Any, first: int) -> None:
        found = (first, self._tokens._index - 1)
        known = self._ranges.setdefault(node, [])
        if found not in known:
            known.append(found)

    def ranges(self, node: Any) -> list[Range]:
        """The node's own tokens, then those with each further pair of parentheses around it."""
        if node not in self._ranges:
            self._ranges[node] = [self._derived_range(node)]
        return self._ranges[node]

    def outer(self, node: Any) -> Range:
        return self.ranges(node)[-1]

    def _derived_range(self, node: Any) -> Range:
        """For nodes that pycparser builds in a loop, so that no rule returns them."""
        if isinstance(node, c_ast.BinaryOp):
            return self.outer(node.left)[0], self.outer(node.right)[1]
        if isinstance(node, c_ast.CompoundLiteral):
            return self.outer(node.type)[0] - 1, self.outer(node.init)[1]
        first, last = self.outer(node.expr if isinstance(node, c_ast.UnaryOp) else node.name)
        if isinstance(node, c_ast.ArrayRef):
            return first, self.outer(node.subscript)[1] + 1
        if isinstance(node, c_ast.FuncCall) and node.args:
            return first, self.outer(node.args.exprs[-1])[1] + 1
        return first, last + (1 if isinstance(node, c_ast.UnaryOp) else 2)

    _parse_expression = _recorded(c_parser.CParser._parse_expression)
    _parse_assignment_expression = _recorded(c_parser.CParser._parse_assignment_expression)
    _parse_conditional_expression = _recorded(c_parser.CParser._parse_conditional_expression)
    _parse_cast_expression = _recorded(c_parser.CParser._parse_cast_expression)
    _parse_unary_expression = _recorded(c_parser.CParser._parse_unary_expression)
    _parse_initializer = _recorded(c_parser.CParser._parse_initializer)
    _parse_compound_statement = _recorded(c_parser.CParser._parse_compound_statement)
    _parse_type_name = _recorded(c_parser.CParser._parse_type_name)
    _parse_parameter_declaration = _recorded(c_parser.CParser._parse_parameter_declaration)

    @_recorded
    def _parse_primary_expression(self) -> Any:
        token = self._peek()
        if token and token.value in _KEPT_AS_TEXT:
            self._advance()
            depth = nesting(self._advance().value)
            while depth:
                depth += nesting(self._advance().value)
            return Builtin(token.value)
        if token and token.type == "INT_CONST_DEC":
            return c_ast.Constant("number", self._advance().value)
        return super()._parse_primary_expression()

    def _expect(self, token_type: str) -> Any:
        # The wrong token stays unread, so that `position` points at it.
        if self._peek_type() != token_type:
            raise ParseError(f"expected {token_type}")
        return self._advance()

    def _parse_array_decl_common(self, base_type: Any, coord: Any = None) -> Any:
        if self._peek_type(2) != "TIMES" or self._peek_type(3) == "RBRACKET":
            return super()._parse_array_decl_common(base_type, coord)
        # pycparser takes the size in `a[*n]` for the `[*]` of a prototype.
        self._expect("LBRACKET")
        size = self._parse_assignment_expression()
        self._expect("RBRACKET")
        return c_ast.ArrayDecl(base_type, size, [], coord=coord)

    def _parse_declaration_end(self, decls: list[Any]) -> list[Any]:
        # Compilers only warn when a struct's last field lacks its semicolon.
        return decls if self._peek_type() == "RBRACE" else super()._parse_declaration_end(decls)

    def _parse_init_declarator(self, id_only: bool = False) -> Any:
        """A name is in scope in its own initialiser, as in `node *node = malloc(sizeof *node)`."""
        declarator = self._parse_id_declarator() if id_only else self._parse_declarator()
        innermost: Any = declarator
        while not isinstance(innermost, c_ast.TypeDecl):
            innermost = innermost.type
        if not self._accept("EQUALS"):
            return {"decl": declarator}
        self._add_identifier(innermost.declname, None)
        return {"decl": declarator, "init": self._parse_initializer()}

    def _is_inferred_auto(self, spec: Any) -> bool:
        return False  # it has become `__auto_type`

    def _parse_enumerator(self) -> Any:
        name = self._advance().value  # which may hide a type's name
        value = self._parse_constant_expression() if self._accept("EQUALS") else None
        self._add_identifier(name, None)
        return c_ast.Enumerator(name, value)

    def _parse_designator(self) -> Any:
        if not self._accept("LBRACKET"):
            return super()._parse_designator()
        bounds = self._parse_bounds()
        self._expect("RBRACKET")
        return c_ast.ArrayDesignator(bounds)

    def _parse_bounds(self) -> list[Any]:
        """A constant, or GNU's range `low ... high`."""
        low = self._parse_constant_expression()
        return [low, self._parse_constant_expression()] if self._accept("ELLIPSIS") else [low]

    def _parse_expression_statement(self) -> Any:
        expression = self._parse_expression_opt()
        self._expect("SEMI")
        return ExpressionStatement(expression)

    @_recorded
    def _parse_statement(self) -> Any:
        return self._parse_labeled_statement() if self._at_label() else super()._parse_statement()

    def _at_label(self) -> bool:
        """A label may share its name with a type."""
        return self._peek_type() in ("ID", "TYPEID") and self._peek_type(2) == "COLON"

    def _parse_jump_statement(self) -> Any:
        if self._peek_type(2) != "TYPEID" or not self._accept("GOTO"):
            return super()._parse_jump_statement()
        jump = c_ast.Goto(self._advance().value)
        self._expect("SEMI")
        return jump

    def _parse_labeled_statement(self) -> Any:
        token = self._advance()
        values = self._parse_bounds() if token.type == "CASE" else []
        self._expect("COLON")
        return BareLabel(None if token.type in ("CASE", "DEFAULT") else token.value, values)

    @_recorded
    def _parse_pragmacomp_or_statement(self) -> Any:
        items: list[Any] = [self._parse_statement()]
        while isinstance(items[-1], BareLabel):
            items.append(self._parse_statement())
        return Labelled(items) if len(items) > 1 else items[0]

    def _parse_selection_statement(self) -> Any:
        if not self._accept("SWITCH"):
            return super()._parse_selection_statement()
        self._expect("LPAREN")
        selector = self._parse_expression()
        self._expect("RPAREN")
        return c_ast.Switch(selector, self._parse_pragmacomp_or_statement())

    def _parse_block_item_list(self) -> list[Any]:
        items: list[Any] = []
        while self._peek_type() not in ("RBRACE", None):
            declares = self._peek_type() == "_STATIC_ASSERT" or self._starts_declaration()
            if declares and not self._at_label():
                items += self._parse_declaration()
            else:
                items.append(self._parse_statement())
        return items

    def _parse_declaration(self) -> list[Any]:
        first = self.position
        return self._grouped(super()._parse_declaration(), first)

    def _parse_external_declaration(self) -> list[Any]:
        first = self.position
        if self._peek_type() not in ("ID", "TIMES"):
            return self._grouped(super()._parse_external_declaration(), first)
        # Old-style C leaves out `int`.
        specifiers = self._add_declaration_specifier(None, c_ast.IdentifierType(["int"]), "type")
        self.specifiers_end[first] = first
        declarator = self._parse_id_declarator()
        if self._peek_type() == "LBRACE" or self._starts_declaration():
            return self._grouped([self._parse_function_definition(specifiers, declarator)], first)
        self._reset(first)
        parts = self._parse_decl_body_with_spec(specifiers, saw_type=True)
        return self._grouped(self._parse_declaration_end(parts), first)

    def _grouped(self, parts: list[Any], first: int) -> list[Any]:
        node = (
            parts[0] if parts and isinstance(parts[0], c_ast.FuncDef) else WholeDeclaration(parts)
        )
        self.record(node, first)
        return [node]

    def _parse_declaration_specifiers(self, allow_no_type: bool = False) -> Any:
        first = self.position
        specifiers, has_type, coord = super()._parse_declaration_specifiers(allow_no_type)
        self.specifiers_end[first] = self.position
        if self.has_c23_keywords and not has_type and "auto" in specifiers["storage"]:
            specifiers["type"].append(c_ast.IdentifierType(["__auto_type"]))
        return specifiers, bool(specifiers["type"]), coord

    def _fix_decl_name_type(self, decl: Any, typename: list[Any]) -> Any:
        return super()._fix_decl_name_type(decl, typename or [c_ast.IdentifierType(["int"])])


def describe_failure(words: list[str], position: int) -> tuple[str, int]:
    """Name the construct at which the parser stopped, and give the position where it starts."""
    position = min(position, len(words) - 1)
    pairs = {
        ("goto", "*"): "a computed goto",
        ("?", ":"): "`?:` without its middle operand",
        (")", "{"): "a nested function",
    }
    for index in range(position, max(-1, position - 2), -1):
        word, following = words[index], "".join(words[index + 1 : index + 2])
        if word in _ASSEMBLY:
            return "inline assembly", index
        if word == "&&" and index == position:
            return "a computed goto", index
        if word in ("__real__", "__imag__", "__label__"):
            return f"the GNU extension `{word}`", index
        if (word, following) in pairs:
            return pairs[word, following], index
    return f"the syntax at `{words[position]}`", position
