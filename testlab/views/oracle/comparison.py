"""How a comparison of oracles shows itself: a table of means."""

from markupsafe import Markup

from testlab.oracle.comparison import OracleComparison
from testlab.views.common.templates import Template

_HTML = Template("views/oracle/comparison.html")


def comparison_html(comparison: OracleComparison) -> Markup:
    excerpt = comparison.excerpt().reset_index()
    return _HTML.comparison(comparison.summary(), list(excerpt.columns), excerpt.to_numpy())
