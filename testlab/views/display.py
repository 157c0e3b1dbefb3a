"""Tell IPython how to show the library's values, and give the widget for one."""

import inspect
import pkgutil
import reprlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.operators import Choice
from testlab.programs.graphs import Graph, graph
from testlab.programs.program import Program
from testlab.programs.trace import Trace
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, unknown

if TYPE_CHECKING:
    from testlab.generation.coverage.trees import Breakpoints
    from testlab.generation.ltl.verdict import Verdict
    from testlab.generation.outcome import Goals, TruthTable
    from testlab.metamorphic.localisation import Localisation
    from testlab.metamorphic.paths.groups import Groups
    from testlab.metamorphic.relations.matrix import RelationMatrix
    from testlab.mutation.studies.experiment import Experiment
    from testlab.mutation.studies.subsumption import Subsumption
    from testlab.oracle.comparison import OracleComparison
    from testlab.oracle.ranking import Ranking
    from testlab.views.generation.formula import FormulaBuilder
    from testlab.views.workbench.widget import Workbench

    Generated = Breakpoints | Goals | Verdict
    Metamorphic = Groups | RelationMatrix | Localisation

# By name, since they load on first use: each kind of value, with its widget's module and class.
_LATE_VIEWS = {
    "generation.coverage.trees.Breakpoints": "generation.breakpoints.BreakpointsView",
    "generation.outcome.Goals": "generation.goals.GoalsView",
    "generation.ltl.verdict.Verdict": "generation.verdict.VerdictView",
    "metamorphic.paths.groups.Groups": "metamorphic.groups.GroupsView",
    "metamorphic.relations.matrix.RelationMatrix": "metamorphic.relations.RelationsView",
    "metamorphic.localisation.Localisation": "metamorphic.localisation.LocalisationView",
    "oracle.ranking.Ranking": "oracle.ranking.RankingView",
}


def view(
    value: "Program | Graph | Trace | KillMatrix | Explanation | Generated | Metamorphic | Ranking",
    /,
    **options: Any,
) -> Any:
    """The widget that shows a value. Keep it in a variable to read or set its state."""
    from testlab.views.graph.widget import GraphView
    from testlab.views.matrix.explanation import ExplanationView
    from testlab.views.matrix.explorer import Explorer

    make: Callable[..., Any]
    shown: Any = value
    match value:
        case Program():
            make, shown = GraphView, graph(value)
        case Graph():
            make = GraphView
        case Trace():
            make, shown, options = GraphView, graph(value.program), {"trace": value} | options
        case KillMatrix():
            make = Explorer
        case Explanation():
            make = ExplanationView
        case _:
            make = _late_view(value)
    known = list(inspect.signature(make.__init__).parameters)[2:]
    if strange := [name for name in options if name not in known]:
        raise LabError(unknown("option", strange[0], known))
    return make(shown, **options)


def _late_view(value: object) -> Any:
    kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("testlab.")
    if kind not in _LATE_VIEWS:
        raise LabError(
            "view takes a program, a graph, a trace, a kill matrix, an explanation, breakpoints, "
            "goals, a verdict, groups, a matrix of relations, a localisation or a ranking, "
            f"and not {reprlib.repr(value)}."
        )
    return pkgutil.resolve_name(f"testlab.views.{_LATE_VIEWS[kind]}")


def ltl(program: Program, formula: str = "") -> "FormulaBuilder":
    """A widget in which to build an LTL formula, then check it or find a test that satisfies it."""
    from testlab.views.generation.formula import FormulaBuilder

    if not isinstance(program, Program):
        shown = reprlib.repr(program)
        raise LabError(f"ltl takes a program, such as testlab.load gives, and not {shown}.")
    return FormulaBuilder(program, formula)


def workbench(
    subject: Program | Mutants | KillMatrix, tests: Any = None, operators: Choice | None = None
) -> "Workbench":
    """A widget in which to edit tests and watch the score. It starts with these tests, or none.

    A program is mutated with `operators`, by default the sufficient set. A matrix brings its own
    tests and marks.
    """
    from testlab.views.workbench.widget import Workbench

    if isinstance(subject, Program):
        subject = mutate(subject, "sufficient" if operators is None else operators)
    elif not isinstance(subject, Mutants | KillMatrix):
        raise LabError(f"workbench takes a program, mutants or a kill matrix, and not {subject!r}.")
    elif operators is not None:
        raise LabError("These mutants are already made. Give `operators` only with a program.")
    if not subject:
        raise LabError("There are no mutants to work on. Choose other operators, or another entry.")
    if isinstance(subject, Mutants):
        subject = KillMatrix(subject, subject.program.suite([]), dict.fromkeys(subject.ids, ""))
    return Workbench(subject.current(), tests)


def register() -> None:
    """Do nothing unless IPython is running. The views load when they are first shown."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    for kind in (Graph, Trace, KillMatrix, Explanation):
        shell.display_formatter.mimebundle_formatter.for_type(kind, _bundle)
    for plain in (Program, Mutant, Mutants, Suite):
        shell.display_formatter.formatters["text/html"].for_type(plain, _html)
    for late in _LATE_VIEWS:
        module, _, name = f"testlab.{late}".rpartition(".")
        shell.display_formatter.mimebundle_formatter.for_type_by_name(module, name, _bundle)
    for late in (
        "paths.paths.Paths",
        "paths.searching.Search",
        "relations.checking.Findings",
        "relations.zones.ZoneMap",
    ):
        module, _, name = f"testlab.metamorphic.{late}".rpartition(".")
        shell.display_formatter.formatters["text/html"].for_type_by_name(module, name, _metamorphic)
    shell.display_formatter.formatters["text/html"].for_type_by_name(
        "testlab.generation.outcome", "TruthTable", _truth_table
    )
    shell.display_formatter.formatters["text/html"].for_type_by_name(
        "testlab.oracle.comparison", "OracleComparison", _oracles
    )
    for name in ("Experiment", "Subsumption"):
        shell.display_formatter.formatters["text/html"].for_type_by_name(
            f"testlab.mutation.studies.{name.lower()}", name, _study
        )


def _study(value: "Experiment | Subsumption") -> str:
    from testlab.mutation.studies.experiment import Experiment
    from testlab.views.common import markup
    from testlab.views.matrix import experiment as experiment_view
    from testlab.views.matrix import subsumption as subsumption_view

    if isinstance(value, Experiment):
        return markup.styled(experiment_view.render(value))
    return markup.styled(subsumption_view.render(value))


def _metamorphic(value: Any) -> str:
    from testlab.views.metamorphic import results as metamorphic_markup

    return metamorphic_markup.render(value)


def _oracles(comparison: "OracleComparison") -> str:
    from testlab.views.oracle import figures as oracle_figures

    return oracle_figures.render(comparison)


def _truth_table(table: "TruthTable") -> str:
    from testlab.views.common import panel_markup
    from testlab.views.generation import truth_table as truth_markup

    return panel_markup.static(truth_markup.render(table))


def _bundle(value: Any) -> dict[str, Any]:
    return {**view(value)._repr_mimebundle_(), "text/plain": repr(value)}


def _html(value: Any) -> str:
    from testlab.views.common import markup

    return markup.styled(markup.render(value))
