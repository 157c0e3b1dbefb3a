"""What the tests of behaviour and of files share."""

import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.mutation.mutant import Mutants
from testlab.support.errors import OriginalFailsError


def mutant_of(program, original, operators="SDL", replacement=""):
    mutants = tl.mutate(program, operators)
    return next(m for m in mutants if m.original == original and replacement in m.replacement)


def row(program, tests, original, operators="SDL", replacement=""):
    """The cells of one mutant, on which the two compiled engines must agree."""
    mutants = Mutants(program, [mutant_of(program, original, operators, replacement)])
    engines = ("schemata", "compile")
    fast, plain = ("".join(tl.run(mutants, tests, engine=e).to_pandas().iloc[0]) for e in engines)
    assert fast.replace("-", ".") == plain
    return plain


def failure(program, test):
    with pytest.raises(OriginalFailsError) as caught:
        tl.run(tl.mutate(program, "SDL"), [test])
    return caught.value.failures["t1"]


def passes(program, *tests):
    return len(tl.run(tl.mutate(program, "SDL")[:1], list(tests)).suite) == len(tests)


def exported_run(subject, tests, folder):
    """What an exported file prints, when it is built and run in a folder of its own."""
    (folder := folder / "exported").mkdir(exist_ok=True)
    tl.export_tests(subject, tests, folder / "tests.c")
    subprocess.run([*find_compiler().command, "-w", "tests.c", "-lm"], cwd=folder, check=True)
    return subprocess.run(
        ["./a.out"], cwd=folder, capture_output=True, text=True, check=False
    ).stdout
