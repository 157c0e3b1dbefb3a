"""One mutant's infection from call to call of a test, as HTML."""

from collections.abc import Container, Iterator, Sequence

from testlab.mutation.mutant import Mutant
from testlab.oracle.ranking import Ranking
from testlab.oracle.recording import Difference
from testlab.running.result import brief
from testlab.suites.suite import Test
from testlab.suites.unset import UNSET
from testlab.suites.values import Value
from testlab.support.wording import count
from testlab.views.common import panel_markup as html
from testlab.views.metamorphic.results import more

MAX_CALLS, MAX_VARIABLES = 30, 40
_TONES = {"infected": "unknown", "shows": "missed", "masked": "covered"}
_ENDINGS = {"C": "crashes", "T": "runs over budget"}


def stages(calls: int, differences: Sequence[Difference], outputs: Container[str]) -> Iterator[str]:
    """A word for each call. An infection is masked in the first call in which nothing differs.

    >>> list(stages(5, [Difference(2, "x", 0, 1), Difference(3, "out", 0, 1)], {"out"}))
    ['same', 'infected', 'shows', 'masked', 'same']
    """
    differing = {each.call for each in differences}
    showing = {each.call for each in differences if each.variable in outputs}
    for call in range(1, calls + 1):
        if call in differing:
            yield "shows" if call in showing else "infected"
        else:
            yield "masked" if call - 1 in differing else "same"


def infection(
    ranking: Ranking,
    mutant: Mutant,
    test: Test,
    cell: str,
    finished: int,
    differences: Sequence[Difference],
) -> str:
    words = list(stages(finished, differences, ranking.outputs))
    title = f"<b>{html.code(mutant.id)}</b> {html.code(mutant.change())}"
    story = f"<p>{title}</p><p>{html.prose(_story(test, cell, words))}</p>"
    if not differences:
        return story
    first = max(differences[0].call - 2, 1) if finished > MAX_CALLS else 1
    calls = range(first, min(first + MAX_CALLS, finished + 1))
    cells = {(each.variable, each.call): _pair(each.original, each.mutant) for each in differences}
    names = list(dict.fromkeys(each.variable for each in differences if each.call in calls))
    rows = [["", *(_word(words[call - 1]) for call in calls)]]
    for name in names[:MAX_VARIABLES]:
        label = html.code(name) + html.hint(" output") * (name in ranking.outputs)
        rows.append([label, *(cells.get((name, call), html.hint("·")) for call in calls)])
    table = html.table(["original → mutant", *(f"call {call}" for call in calls)], rows)
    rest = more(len(names) - MAX_VARIABLES, "variable") + more(finished - calls[-1], "call")
    return f'{story}<div class="tl-infection" tabindex="0">{table}</div>{rest}'


def _story(test: Test, cell: str, words: list[str]) -> str:
    opening = f"In test {test.name}"
    ending = f" It {_ENDINGS[cell]} in call {len(words) + 1}." if cell in _ENDINGS else ""
    if cell == "-":
        return f"Test {test.name} does not reach the change."
    if set(words) <= {"same"}:
        return f"{opening} no variable differs at the end of a call.{ending}"
    start = next(n for n, word in enumerate(words, 1) if word != "same")
    text = f"{opening} the infection starts in call {start} of {count(len(test.calls), 'call')}. "
    if "shows" in words:
        text += f"It reaches an output in call {words.index('shows') + 1}."
    else:
        text += "It never reaches an output, so only an internal variable can tell."
    if "masked" in words:
        text += f" It is masked in call {words.index('masked') + 1}: every variable agrees again."
    return text + ending


def _word(word: str) -> str:
    return (
        f'<b class="tl-status tl-{_TONES[word]}">{word}</b>' if word in _TONES else html.hint(word)
    )


def _pair(*values: Value) -> str:
    return html.code(" → ".join(UNSET if each == UNSET else brief(each, 40) for each in values))
