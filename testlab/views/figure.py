"""`plot`: picks the drawing for a value."""

import reprlib

from matplotlib.figure import Figure

from testlab.metamorphic.paths.groups import Groups
from testlab.metamorphic.paths.paths import Paths
from testlab.metamorphic.paths.searching import Search
from testlab.metamorphic.relations.matrix import RelationMatrix
from testlab.metamorphic.relations.zones import ZoneMap
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.studies.experiment import Experiment
from testlab.mutation.studies.subsumption import Subsumption
from testlab.oracle.comparison import OracleComparison
from testlab.oracle.ranking import Ranking
from testlab.support.errors import LabError
from testlab.views.matrix import experiment, heatmap, subsumption
from testlab.views.metamorphic import figures as metamorphic_figures
from testlab.views.oracle import figures as oracle_figures


def plot(value: object, /) -> Figure:
    """Draw a matrix, an experiment, subsumption, similar paths, a search, a zone map or oracles.

    The figure shows itself in a notebook, and `savefig` writes it to a file.
    """
    match value:
        case KillMatrix():
            return heatmap.draw(value)
        case RelationMatrix():
            return heatmap.draw(value.table)
        case Experiment():
            return experiment.draw(value)
        case Subsumption():
            return subsumption.draw(value)
        case Paths() | Groups():
            return metamorphic_figures.heat_map(value)
        case Search():
            return metamorphic_figures.convergence(value)
        case ZoneMap():
            return metamorphic_figures.zone_map(value)
        case Ranking():
            return oracle_figures.curve(value)
        case OracleComparison():
            return oracle_figures.curves(value)
    raise LabError(
        "plot takes a kill matrix, an experiment, what testlab.subsumption gives, paths, groups, "
        "a search, a zone map, a ranking or a comparison of oracles, "
        f"and not {reprlib.repr(value)}."
    )
