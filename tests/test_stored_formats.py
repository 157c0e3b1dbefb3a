"""What older versions stored opens whole, and gives no verdict that is now false."""

import json
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import testlab as tl

STORED = Path(__file__).parent / "stored"
OLD = STORED / "matrix-1-proofs.json"


@pytest.fixture(scope="module")
def old():
    return tl.load_matrix(OLD)


@pytest.fixture(scope="module")
def fresh(old):
    return tl.run(old.mutants, old.suite)


def test_an_old_proof_is_a_mark(old, tmp_path):
    data = json.loads(OLD.read_text())
    assert list(old) == [mutant["cells"] for mutant in data["mutants"]]
    assert set(old.equivalent.ids) == set(data["proved_equivalent"])
    assert (old.score, len(old.proved)) == (1, 0)
    assert "7 marked equivalent" in repr(old)
    old.save(tmp_path / "again.json")
    again = tl.load_matrix(tmp_path / "again.json")
    assert (list(again), repr(again), again.is_dated) == (list(old), repr(old), True)


def edited(tmp_path, change):
    data = json.loads(OLD.read_text())
    change(data)
    (tmp_path / "m.json").write_text(json.dumps(data))
    return tl.load_matrix(tmp_path / "m.json")


def test_a_slow_mutant_with_an_old_proof_stays_out_of_the_score(old, tmp_path):
    def slow(data):
        mutants = (m for m in data["mutants"] if m["id"] in data["proved_equivalent"])
        next(mutants)["cells"] = "T.."

    assert edited(tmp_path, slow).equivalent.ids == old.equivalent.ids


def test_old_cells_are_never_mixed_with_new_ones(old, fresh, tmp_path):
    def stale(data):
        for mutant in data["mutants"]:
            mutant["cells"] = "K.."

    dated = edited(tmp_path, stale)
    with pytest.warns(tl.LabWarning, match="older rules"):
        assert list(dated.add_tests([(9, 2)])) == list(fresh.add_tests([(9, 2)]))
    with pytest.warns(tl.LabWarning, match="older rules"):
        assert list(dated.refine()) == list(fresh.refine())
    with pytest.warns(tl.LabWarning, match="older rules"):
        why = dated.explain(fresh.live[0].id, 0)
    assert why.summary == fresh.explain(fresh.live[0], 0).summary


def test_a_test_that_now_fails_is_set_aside(tmp_path):
    dated = edited(tmp_path, lambda data: data["tests"][0].update(expected=12345))
    with pytest.warns(tl.LabWarning, match="set aside: t1"):
        assert list(dated.add_tests([(9, 2)]).skipped) == ["t1"]


def test_old_proofs_are_found_again_or_fall(old, tmp_path):
    with warnings.catch_warnings(action="ignore", category=tl.LabWarning):
        again = tl.generate(old.mutants.program, "mutation", mutants=old).matrix
    assert again.mutants.where(original="b < 0", replacement="b <= 0")[0] in again.proved
    deleted = again.mutants.where(operator="SDL").where(line=5)
    assert deleted[0] in old.equivalent  # the assertion
    assert deleted[0] in again.killed
    again.save(tmp_path / "m.json")
    assert tl.load_matrix(tmp_path / "m.json").proved.ids == again.proved.ids


def test_no_mark_rests_on_an_old_proof(tmp_path):
    lab = shutil.copytree(STORED / "assignment-1-proofs", tmp_path / "lab")
    shutil.copytree(lab / "solution", tmp_path / "class" / "old")
    # These two drop the check of an argument, which a caller can see.
    false = {"ROR-5-6", "ROR-6-7"}
    listed = set((lab / "solution" / "equivalent.txt").read_text().split())
    assert false < listed
    for student, ids in {"right": listed - false, "wrong": false}.items():
        (tmp_path / "class" / student).mkdir()
        (tmp_path / "class" / student / "equivalent.txt").write_text("\n".join(ids))
    with pytest.warns(tl.LabWarning, match="no longer certain.*ROR-5-6"):
        tl.build_assignment(shutil.copytree(lab, tmp_path / "rebuilt"))
    assert json.loads((tmp_path / "rebuilt" / "key.json").read_text())["format"] == 2
    for folder in (lab, tmp_path / "rebuilt"):
        with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore"):
            table = tl.grade(folder, tmp_path / "class", folder / "out", executor=pool)
        assert table.equivalent.to_dict() == {"old": 10, "right": 10, "wrong": 0}
        assert table.total["old"] == table["max"]["old"]


def test_format_2_carries_inputs_files_and_aborts():
    matrix = tl.load_matrix(STORED / "matrix-2.json")
    program = matrix.mutants.program
    assert program.assumption == "times >= 0"
    assert any(test.expects_abort for test in matrix.suite)
    assert list(tl.run(matrix.mutants, matrix.suite)) == list(matrix)
    assert program(1, stdin="5") == 45  # its data file holds 40


def test_format_2_carries_flags_support_and_mutants_of_a_header():
    matrix = tl.load_matrix(STORED / "matrix-2-flags.json")
    assert {mutant.file for mutant in matrix.mutants} == {"app/price.c", "inc/limits/cap.h"}
    assert list(tl.run(matrix.mutants, matrix.suite)) == list(matrix)
    assert matrix.mutants.program(9) == 13


def test_format_2_carries_tests_in_c():
    matrix = tl.load_matrix(STORED / "matrix-2-c-tests.json")
    assert matrix.suite.names == ("test_adds", "test_stops", "test_room")
    assert list(tl.run(matrix.mutants, matrix.suite)) == list(matrix)
    assert matrix.score == 6 / 7


def test_a_key_of_format_2_still_opens(tmp_path):
    lab = STORED / "assignment-2"
    with ThreadPoolExecutor(1) as pool:
        table = tl.grade(lab, lab / "solution", tmp_path, executor=pool)
    assert table.total.item() == table["max"].item()
    assert "Missed" not in repr(
        tl.handout(shutil.copytree(lab, tmp_path / "copy")).check("kill", lab / "solution/kill.csv")
    )
