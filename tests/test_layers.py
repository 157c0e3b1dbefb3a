"""The library's shape: imports point down, and no folder reads another's private names."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx
import pytest

import testlab

ROOT = Path(testlab.__file__).parent
LAYERS = [
    "support",
    "c",
    "flow",
    "suites",
    "running",
    "programs",
    "model",
    "mutation",
    "generation",
    "metamorphic",
    "oracle",
    "export",
    "views",
    "course",
    "cli",
]
DOORS = {"pycparser": "c/reading", "z3": "model/solver.py"}
FINDERS = {
    "import_module",
    "__import__",
    "resolve_name",
    "for_type_by_name",
    "run_module",
    "spec_from_file_location",
}
BY_NAME = {"getattr", "setattr", "hasattr"}
# Python's and other libraries' own names, which only look private.
NOT_OURS = {"_replace", "_asdict", "_make", "_fields", "_exit"}


def read(root):
    """Each file's tree, by its path below the package."""
    paths = [*root.rglob("*.py"), *root.rglob("*.pyi")]
    return {path.relative_to(root): ast.parse(path.read_text()) for path in paths}


def imported(path, node):
    """The dotted names that one statement imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    package = ".".join(["testlab", *path.parent.parts])
    module = resolve_name("." * node.level + (node.module or ""), package)
    return [f"{module}.{alias.name}" for alias in node.names]


def imports(trees):
    """Every import, also those inside functions and those made only for types."""
    for path, tree in trees.items():
        for node in ast.walk(tree):
            for name in imported(path, node):
                yield path, name


def file_of(name, trees):
    """The file that holds a dotted name, or None if it is not ours."""
    package, *parts = name.split(".")
    while package == "testlab":
        for path in (Path(*parts, "__init__.py"), Path("/".join(parts) + ".py")):
            if path in trees:
                return path
        parts.pop()
    return None


def upward_imports(trees):
    def height(path):
        return LAYERS.index(path.parts[0]) if len(path.parts) > 1 else len(LAYERS) - 1

    return [
        f"{path} imports {name}"
        for path, name in imports(trees)
        if (target := file_of(name, trees)) and height(target) > height(path)
    ]


def cycles(trees):
    graph = nx.DiGraph((path, file_of(name, trees) or name) for path, name in imports(trees))
    knots = nx.strongly_connected_components(graph)
    return [sorted(map(str, knot)) for knot in knots if len(knot) > 1]


def hidden_imports(trees):
    """Places that could find a module by a string, where no checker sees it."""
    modules = {".".join(["testlab", *path.with_suffix("").parts]) for path in trees}
    found = []
    for path, tree in trees.items():
        # Naming matplotlib's class hides no module of ours, and saves importing it at the start.
        calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args)
        foreign = {c.func for c in calls if getattr(c.args[0], "value", "") == "matplotlib.figure"}
        for node in (node for node in ast.walk(tree) if node not in foreign):
            name = getattr(node, "attr", None) or getattr(node, "id", None)
            is_path = isinstance(node, ast.Constant) and node.value in modules
            if name in FINDERS or is_path:
                found.append(f"{path}:{node.lineno}")
    return found


def is_private(name):
    return name.startswith("_") and not name.endswith("_") and name not in NOT_OURS


def is_own(node):
    return ast.unparse(node.value) in ("self", "cls", "super()")


def members(tree):
    """The attributes that a file's classes define, and the names at its top."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_own(node):
            yield node.attr
        elif isinstance(node, ast.ClassDef | ast.Module):
            for member in node.body:
                targets = getattr(member, "targets", [getattr(member, "target", member)])
                for target in targets:
                    yield getattr(target, "id", None) or getattr(target, "name", "")


def private_reads(trees):
    """Uses of a private attribute that the user's own folder does not define."""
    defined = defaultdict(set)
    for path, tree in trees.items():
        defined[path.parent].update(members(tree))
    ours = set().union(*defined.values())
    found = [f"{path} imports {name}" for path, name in imports(trees) if "._" in name]
    for path, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                name = node.attr
            elif isinstance(node, ast.keyword) and node.arg:
                name = node.arg
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in BY_NAME:
                name = str(getattr(node.args[1], "value", ""))
            else:
                continue
            if is_private(name) and name in ours and name not in defined[path.parent]:
                found.append(f"{path}:{node.lineno} uses {name}")
    return found


def side_doors(trees):
    """Imports of a library from outside the one place that may know it."""
    return [
        f"{path} imports {name}"
        for path, name in imports(trees)
        if not str(path).startswith(DOORS.get(name.split(".")[0], ""))
    ]


CHECKS = [upward_imports, cycles, hidden_imports, private_reads, side_doors]


@pytest.fixture(scope="module")
def trees():
    return read(ROOT)


@pytest.mark.parametrize("check", CHECKS)
def test_the_library_keeps_its_shape(trees, check):
    assert check(trees) == []


@pytest.mark.parametrize(
    ("check", "path", "code"),
    [
        (upward_imports, "c/new.py", "from testlab.flow import graph"),
        (upward_imports, "c/new.py", "import testlab.flow.graph"),
        (upward_imports, "c/new.py", "from ..flow.graph import Node"),
        (upward_imports, "c/new.py", "from testlab import graph"),
        (upward_imports, "c/new.py", "def late():\n from testlab.flow.graph import Node"),
        (upward_imports, "c/new.py", "if TYPE_CHECKING:\n from testlab.flow.graph import Node"),
        (cycles, "flow/paths.py", "from testlab.flow.graph import Node"),
        (hidden_imports, "c/new.py", "importlib.import_module(name)"),
        (hidden_imports, "c/new.py", "VIEWS = {'graph': 'testlab.flow.graph'}"),
        (private_reads, "cli/new.py", "print(node._edges)"),
        (private_reads, "cli/new.py", "replace(node, _edges=[])"),
        (private_reads, "cli/new.py", "getattr(node, '_edges')"),
        (private_reads, "cli/new.py", "graph._visit(node)"),
        (private_reads, "cli/new.py", "from testlab.flow.graph import _visit"),
        (private_reads, "cli/new.py", "class Loop(Node):\n def size(self): return self._edges"),
        (side_doors, "cli/new.py", "from pycparser import c_ast"),
    ],
)
def test_each_check_catches_its_fault(check, path, code):
    sound = {
        "__init__.py": "",
        "flow/paths.py": "print(node._edges)",
        "flow/graph.py": "from . import paths\nclass Node:\n _edges: list\ndef _visit(): ...",
    }
    trees = {Path(name): ast.parse(text) for name, text in sound.items()}
    assert check(trees) == []
    assert len(check(trees | {Path(path): ast.parse(code)})) == 1


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, testlab.cli.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"matplotlib", "pandas", "numpy", "networkx", "IPython", "ipywidgets", "anywidget"}
    heavy |= {"scipy", "z3", "lark", "jinja2", "testlab.model.checker"}
    assert heavy.isdisjoint(loaded)


def test_a_plain_run_loads_only_what_it_needs():
    code = "import sys, testlab.cli as c; c.cli(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", code, "run", "middle", "--operators", "ROR"]
    loaded = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert "testlab.mutation.matrix" in loaded
    ours = ("course", "generation", "model", "mutation.explaining", "programs.c_writing")
    needless = {"numpy", "testlab.cli.oracle", *(f"testlab.{name}" for name in ours)}
    assert needless.isdisjoint(loaded)


def test_every_public_name_can_be_loaded():
    stub = ast.parse((ROOT / "__init__.pyi").read_text())
    assert sorted(ast.literal_eval(stub.body[-1].value)) == testlab.__all__
    assert all(getattr(testlab, name).__name__ == name for name in testlab.__all__)


def test_no_two_classes_share_a_name(trees):
    classes = (node for tree in trees.values() for node in tree.body)
    names = Counter(node.name.lstrip("_") for node in classes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
