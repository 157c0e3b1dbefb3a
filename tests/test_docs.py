"""The manual is true: its examples run, its links lead somewhere, and its reference is complete.

Each page runs from the top, in a folder of its own:

- A block that follows the words "Save this as `NAME`:" is written to that file.
- A Python block is run. The comment after a `print` is its output, where `...` matches anything.
- In a shell block, the lines that call `testlab`, `cc` or a program that `cc` built are run.
- An exercise that the page makes must accept its own solution.
"""

import ast
import doctest
import inspect
import io
import os
import re
import shlex
import subprocess
import sys
import tokenize
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path

import click
import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.cli import cli
from testlab.course import exercises

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"(?:Save\sthis\sas\s`(?P<file>[^`]+)`:\s+)?^```(?P<language>\w*)\n(?P<text>.*?)^```",
    re.DOTALL | re.MULTILINE,
)
LINK = re.compile(r"\]\(([^)\s]+)\)")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text("utf-8")


def stated_output(source, last_line):
    """The comment at the end of a line, with the lines of comment right below it."""
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    on_line = [token for token in tokens if token.start[0] == last_line]
    comments = [token.string for token in on_line if token.type == tokenize.COMMENT]
    comments += takewhile(lambda line: line.startswith("#"), source.splitlines()[last_line:])
    return "\n".join(comment.removeprefix("#") for comment in comments)


def run_python(source, names):
    for statement in ast.parse(source).body:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module([statement], []), "<manual>", "exec"), names)
        code = ast.unparse(statement)
        stated = stated_output(source, statement.end_lineno)
        if code.startswith("print(") and stated:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            is_true = doctest.OutputChecker().check_output(stated, printed.getvalue(), flags)
            assert is_true, f"{code} prints {printed.getvalue()!r}, and not {stated!r}"


def run_shell(source):
    programs = {"testlab": [sys.executable, "-m", "testlab"], "cc": find_compiler().command}
    for line in source.splitlines():
        if line.startswith(("testlab ", "cc ", "./")):
            name, *arguments = shlex.split(line, comments=True)
            command = [*programs.get(name, [name]), *arguments]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@every_page
def test_the_examples_run_and_print_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in BLOCK.finditer(read(page)):
        if block["file"]:
            Path(block["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["file"]).write_text(block["text"], "utf-8")
        elif block["language"] == "python":
            run_python(block["text"], names)
        elif block["language"] == "sh":
            run_shell(block["text"])
    for exercise in [value for value in names.values() if isinstance(value, exercises.Exercise)]:
        exec(exercise.solution, names)
        assert exercise.check(names["answer"])


@pytest.mark.parametrize("example", ["print(1 + 1)  # 3", "print('a\\nb')\n# a\n# c"])
def test_a_wrong_output_is_noticed(example):
    with pytest.raises(AssertionError, match="prints"):
        run_python(example, {})


def test_a_failing_command_is_noticed():
    with pytest.raises(AssertionError, match="no_such_subject"):
        run_shell("testlab run no_such_subject")


def anchors(page):
    """The anchors that GitHub gives to the headings of a page."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", read(page)))
    for link in LINK.findall(prose):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link for link in LINK.findall(read(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_readme_leads_to_the_code_that_the_lessons_print():
    links = re.findall(r"\[`(\w+)`\]\((testlab/.*?)\)", read(ROOT / "README.md"))
    for function, path in links:
        assert f"\ndef {function}" in read(ROOT / path), function
    lessons = "".join(map(read, ROOT.glob("notebooks/*.ipynb")))
    printed = set(re.findall(r"tl\.show\((?:\w+\.)?(\w+)", lessons))
    assert printed
    assert printed <= {function for function, _ in links}


def test_the_code_and_the_lessons_name_only_pages_that_exist():
    files = [*ROOT.glob("testlab/**/*.py"), *ROOT.glob("notebooks/*.ipynb")]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", read(file))}
    assert {name for name in named if not (ROOT / name).exists()} == set()


@pytest.mark.parametrize("module", [tl, exercises], ids=lambda module: module.__name__)
def test_the_reference_has_every_public_name_and_its_parameters(module):
    reference = read(ROOT / "docs/api.md")
    for name in module.__all__:
        assert re.search(rf"`{name}[`(]", reference), name
        function = getattr(module, name)
        if inspect.isfunction(function) and name not in ("trace", "search"):  # these end in `...`
            listed = re.search(rf"^\|[^|]*`{name}\((.*?)\)`", reference, re.MULTILINE)[1]
            parameters = re.findall(r"(?:^|, )\**(\w+)", listed)
            real = inspect.signature(function).parameters
            assert parameters == [name for name in real if name not in ("hints", "solution")]


def flags_by_command(group, prefix=""):
    found = {}
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            found |= flags_by_command(command, f"{name} ")
        else:
            spellings = [spelling for option in command.params for spelling in option.opts]
            found[prefix + name] = {flag for flag in spellings if flag.startswith("--")}
    return found


def test_the_reference_has_every_command_and_its_flags():
    commands = read(ROOT / "docs/cli.md").partition("## Exit status")[0]
    rows = re.findall(r"^\| `([a-z -]+[a-z]).*\|(.*)\|$", commands, re.MULTILINE)
    listed = {name: set(re.findall(r"--[\w-]+", flags)) for name, flags in rows}
    assert listed == flags_by_command(cli)
