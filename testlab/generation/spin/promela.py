"""A program, an assumption and a formula as one model in Promela, the language of SPIN."""

import re
from collections.abc import Iterator, Sequence

from testlab.c import libc, library, tree
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression
from testlab.generation.ltl import formulas
from testlab.generation.ltl.formulas import Formula
from testlab.generation.spin import expressions, never
from testlab.generation.spin.arithmetic import MACROS, literal
from testlab.generation.spin.atoms import AtomFlags, open_variables
from testlab.generation.spin.inputs import PromelaInput
from testlab.generation.spin.memory import identity, refusal
from testlab.generation.spin.ranges import domains
from testlab.generation.spin.steps import Steps, comment
from testlab.model.interpreter.code import ModelCode
from testlab.programs import conditions
from testlab.programs.arguments import check_program
from testlab.programs.program import Program

_USE = """\
   To check it, save it as model.pml and run
       spin -a model.pml && cc -fwrapv -DNOREDUCE {flags}-o pan pan.c && ./pan -a -m1000000
   If that finds an error, ./pan -S prints the inputs."""
_CHOOSE = r"""/* Any value from low to high, starting at first. */
#define choose(v, low, first, high) \
  v = first; \
  if \
  :: do :: true -> break :: v != high -> v++ od \
  :: do :: v != first -> break :: v != low -> v-- od \
  fi"""


def promela(program: Program, formula: str | None = None, *, assume: str | None = None) -> str:
    """The program as a model for SPIN, with a never claim that looks for the formula to fail.

    >>> import testlab as tl
    >>> program = tl.from_source("int twice(int n) { return 2 * n; }")
    >>> print(promela(program, assume="n >= 0 && n <= 9"))
    /* twice ...
        choose(n, 0, 0, 9);
    ...
      :: d_step { at == 2 ->  /* line 1: return 2 * n; */
           twice_result = 2 * n;
           at = 3;
         }
    ...
    """
    check_program("promela", program)
    parsed = None if formula is None else formulas.parse(formula)
    assume = program.assumption if assume is None else assume
    return Export(program, parsed, conditions.assumption(program, assume)).text


class Export:
    """One model, whose Promela is `text`.

    SPIN chooses the first values of the globals that the assumption names, unless `is_fresh`.
    """

    def __init__(
        self,
        program: Program,
        formula: Formula | None,
        assumption: Expression | None,
        *,
        is_fresh: bool = False,
    ) -> None:
        _refuse_unmodelled(program)
        self._program, self._formula = program, formula
        named = set(map(identity, symbols_in(assumption) if assumption and not is_fresh else ()))
        self._chosen = {key: s for key, s in open_variables(program).items() if key in named}
        self.chosen = list(self._chosen.values())
        self._atoms = flags = AtomFlags(program, formula or Formula("true"), self.chosen)
        self.inputs, self._memory = flags.inputs, flags.memory
        self.reasons = self._memory.reasons
        self._steps = Steps(program, flags).lines()
        self._filter = flags.assign("allowed", assumption) if assumption else ["allowed = true;"]
        self._initial = list(self._initial_values())
        code: list[tree.Node | None] = [item for unit in program.units for item in unit.items]
        code += flags.atoms.expressions
        self.domains = domains(
            self.inputs, assumption, self._input, filter(None, [assumption, *code])
        )
        self._claim = never.automaton(formula, flags.names) if formula else None

    @property
    def flags(self) -> list[str]:
        """What the compiler needs, if a state is larger than pan expects."""
        size = 5 * self._memory.size + len(self._atoms.names) + 100
        return [f"-DVECTORSZ={size}"] if size > 1024 else []

    @property
    def text(self) -> str:
        process = "\n".join(self._process())
        constants = [
            f"#define {name} {_bracketed(value)}"
            for (_, value), name in self._memory.constants.items()
        ]
        flags = ["bool running;  /* whether the inputs are chosen, and the run has begun */"]
        for atom, name in self._atoms.names.items():
            flags.append(f"bool {name};  /* {comment(str(atom))} */")
        parts = [
            self._header(),
            "\n".join(["#define STOP 0", *_macros(process)]),
            "\n".join(constants),
            _CHOOSE if "choose(" in process else "",
            "\n".join(flags),
            process,
            "\n".join(never.claim(self._claim, "running")) if self._claim else "",
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _header(self) -> str:
        lines = [
            f"/* {self._program.entry} of {comment(self._program.entry_file.name)}, by testlab."
        ]
        if self._formula:
            formula = comment(str(self._formula))
            lines.append(f"   The never claim looks for a run that breaks {formula}")
        sampled = [input.label for input in (*self.domains.sampled, *self.inputs.numbers)]
        if sampled:
            names = ", ".join(dict.fromkeys(sampled))
            lines.append(f"   Only some values of {names} are tried, so this can prove nothing.")
        if self.reasons:
            lines.append("   An assertion fails where a run reads a value that it has not set.")
        use = _USE.format(flags="".join(f"{flag} " for flag in self.flags))
        return "\n".join([*lines, use]) + " */"

    def _process(self) -> Iterator[str]:
        yield "active proctype program() {"
        yield "  short at;  /* the node that runs next */"
        yield "  bool allowed;"
        yield from (f"  {line}" for line in self._memory.declarations)
        yield "\n  atomic {"
        yield from (
            f"    {_choice(input, values)};" for input, values in self.domains.values.items()
        )
        codes = "".join(f", {input.code}" for input in self.inputs.all)
        yield f'    printf("inputs:{" %d" * len(self.inputs.all)}\\n"{codes});'
        yield "    d_step {"
        first = [f"{line};" for line in (*self.inputs.set_up, *self._initial)]
        yield from (f"      {line}" for line in (*first, *self._filter))
        yield "      at = (allowed -> 1 : STOP);\n    }\n  };\n\n  do"
        yield from (f"  {line}" for line in self._steps)
        yield "  :: at == STOP  /* the last state repeats */\n  od\n}"

    def _input(self, node: Expression) -> PromelaInput | None:
        if not isinstance(node, tree.Name | tree.Member | tree.Index | tree.Call):
            return None
        text = expressions.value(self._atoms.builder(), node).text
        return next((input for input in self.inputs.all if input.code.text == text), None)

    def _initial_values(self) -> Iterator[str]:
        """Set the globals and statics that are not zero."""
        units = self._program.units
        declarators = [variable for unit in units for variable in libc.unit_variables(unit)]
        declarators += [
            part
            for graph in self._program.graphs.values()
            for part in graph.function.walk()
            if isinstance(part, tree.Declarator) and part.symbol.storage == "static"
        ]
        for key, (symbol, place) in list(self._memory.lasting.items()):
            own = [declarator for declarator in declarators if identity(declarator.symbol) == key]
            if not own:
                raise refusal(f"{symbol.name}, which belongs to the C library", None)
            if key in self._chosen:
                continue
            for value in filter(None, (declarator.value for declarator in own)):
                builder = self._atoms.builder()
                codes = expressions.initial(builder, value, place)
                if any(isinstance(statement, str) for statement in builder.statements):
                    raise refusal("this initialiser", value)
                pairs = zip(place.cells(), codes, strict=True)
                yield from (f"{cell.code} = {code}" for cell, code in pairs if code.constant != 0)


def _refuse_unmodelled(program: Program) -> None:
    """Refuse what may change a program's meaning, though no node of its graphs shows it."""
    if obstacle := ModelCode(program).obstacle:
        raise refusal(obstacle, None)
    for function in (graph.function for graph in program.graphs.values()):
        if function.name in library.NEVER_RETURN:  # the graph takes it for the library's
            raise refusal(f"a function of your own called {function.name}", function)


def _bracketed(value: int) -> str:
    return f"({literal(value)})" if value < 0 else str(value)


def _choice(input: PromelaInput, values: Sequence[int]) -> str:
    if len(values) == 1:
        return f"{input.code} = {literal(values[0])}"
    if not isinstance(values, range):
        return f"if {' '.join(f':: {input.code} = {literal(value)}' for value in values)} fi"
    ends = values[0], min(max(0, values[0]), values[-1]), values[-1]
    return f"choose({input.code}, {', '.join(str(literal(value)) for value in ends)})"


def _macros(text: str) -> list[str]:
    """The definitions that the text needs."""
    needed: list[str] = []
    for head, body in reversed(MACROS.items()):
        if re.search(rf"\b{head.partition('(')[0]}\b", " ".join([text, *needed])):
            needed.insert(0, f"#define {head} {body}")
    return needed
