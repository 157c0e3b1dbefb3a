"""The table of what kills what, with columns that are not tests, against plain sets."""

from itertools import combinations
from random import Random

import pytest

import testlab as tl
from testlab.mutation.table import Cell, Column, KillTable, rows_from

NAMES = "abcdef"


@pytest.fixture(scope="module")
def mutants():
    return tl.mutate(tl.load("middle"), "ROR")


def random_table(mutants, seed):
    generator = Random(seed)
    rows = {id: "".join(generator.choices("--..riKCT", k=len(NAMES))) for id in mutants.ids}
    marked, proved, assumed = (generator.sample(mutants.ids, 5) for _ in range(3))
    proofs = dict.fromkeys(proved, "") | dict.fromkeys(assumed, "a > 0")
    columns = [Column(name) for name in NAMES]
    return KillTable(mutants, columns, rows, frozenset(marked), proofs, noun="rule")


def plain_kills(table):
    kills = {name: set() for name in NAMES}
    for id, row in table.rows.items():
        for name, letter in zip(NAMES, row, strict=True):
            if letter in "KC" or (letter == "T" and table.proofs.get(id) != ""):
                kills[name].add(id)
    return kills


def test_the_cells_keep_their_documented_letters():
    assert "".join(Cell) == "-.riKCT"
    assert [cell for cell in Cell if cell.is_kill] == ["K", "C", "T"]


@pytest.mark.parametrize("seed", range(10))
def test_kills_scores_and_covers_follow_their_definitions(mutants, seed):
    table = random_table(mutants, seed)
    kills = plain_kills(table)
    assert table.kills == kills
    covers = []
    for size in range(len(NAMES) + 1):
        for names in combinations(NAMES, size):
            killed = set().union(*(kills[name] for name in names))
            equivalent = {*table.marked, *table.proofs} - killed
            score = len(killed) / (len(mutants) - len(equivalent))
            assert table.score_of(names) == table[:, names].score == score
            if killed == set(table.killed.ids):
                covers.append(names)
    fewest = tuple(NAMES[position] for position in table.fewest_columns())
    assert fewest in covers
    assert len(fewest) == len(covers[0])


def test_subsumption_takes_any_table(mutants):
    rows = dict(zip(mutants.ids, ["K.", "KC", ".."], strict=False))
    table = KillTable(mutants[:3], [Column("a"), Column("b")], rows)
    found = tl.subsumption(table)
    assert found.dominators.ids == mutants.ids[:1]
    assert (found.score(["b"]), found.dominator_score(["b"])) == (0.5, 0)


def test_parts_of_a_table(mutants):
    table, id = random_table(mutants, 0), mutants.ids[2]
    row = table.rows[id]
    assert (table[id], table[id, "c"], table[id, -1]) == (row, row[2], row[-1])
    for part in (slice(1, 4), slice(None, None, -2), slice(4, 2)):
        assert table[:, part].rows[id] == row[part]
        assert table[:, part].names == tuple(NAMES[part])
    assert rows_from(mutants.ids, table.letters()) == table.rows
    with pytest.raises(tl.LabError, match="Unknown rule 'z'"):
        table[id, "z"]


def test_relations_and_variables_have_their_own_words():
    mutants = tl.mutate(tl.load("gcd"), "ROR")
    relations = tl.run_relations(tl.faults(tl.load("triangle_area"))[:1]).table
    variables = tl.rank(mutants, [(12, 18)]).table
    assert (relations.noun, relations.legend["K"]) == ("relation", "violated")
    assert (variables.noun, variables.legend["K"]) == ("variable", "differs")
