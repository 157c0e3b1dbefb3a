"""Programs in several files, and files that cannot be read."""

import pytest

from testlab.c.collecting import read_sources
from testlab.c.source import MAX_SOURCE_BYTES
from testlab.c.unit import translate
from testlab.support.errors import CompileError, LabError

PROJECT = {
    "src/main.c": '#include "../lib/twice.h"\nint main(void) { return twice(LIMIT); }\n',
    "src/twice.c": '#include "../lib/twice.h"\n#include "half.c"\nint twice(int x) { return 2*x; }',
    "src/half.c": "\nstatic int half(int x) { return x / 2; }\n",
    "lib/twice.h": '#pragma once\n#include "limit.h"\nint twice(int);\n',
    "lib/limit.h": '#ifndef LIMIT\n#define LIMIT 3\n#include "twice.h"\n#endif\n',
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_brings_its_headers_and_an_included_c_file_is_no_unit(tmp_path):
    write(tmp_path, PROJECT)
    sources = read_sources([tmp_path / "src"])
    assert [file.name for file in sources.units] == ["src/main.c", "src/twice.c"]
    assert {file.name for file in sources.headers} == {"src/half.c", "lib/twice.h", "lib/limit.h"}


def test_each_function_knows_its_own_file(tmp_path):
    write(tmp_path, PROJECT)
    main, twice = translate(read_sources([tmp_path / "src"]))
    spans = {each.name: each.origin.span for each in (*main.functions, *twice.functions)}
    assert {name: (span.file.name, span.line) for name, span in spans.items()} == {
        "main": ("src/main.c", 2),
        "half": ("src/half.c", 2),
        "twice": ("src/twice.c", 3),
    }
    assert [*main.external] == ["twice"]


def test_an_error_in_a_header_names_the_header(tmp_path):
    write(tmp_path, PROJECT | {"lib/limit.h": "\nint limit = ;\n"})
    with pytest.raises(CompileError, match=r"limit\.h:2:"):
        translate(read_sources([tmp_path / "src"]))


@pytest.mark.parametrize("name", ["my program.c", "exercício.C", "-o.c", 'a"b.c', "notes.txt"])
def test_any_name_will_do(name, tmp_path):
    write(tmp_path, {name: '#include "ação.h"\nint g() { }', "ação.h": "int f() { }"})
    (unit,) = translate(read_sources([tmp_path / name]))
    assert [each.origin.span.file.name for each in unit.functions] == ["ação.h", name]


def test_an_empty_file_has_no_functions(tmp_path):
    write(tmp_path, {"empty.c": ""})
    assert translate(read_sources([tmp_path]))[0].functions == ()


@pytest.mark.parametrize(
    ("data", "message"),
    [("int x;".encode("utf-16"), "binary or UTF-16"), (b" " * (MAX_SOURCE_BYTES + 1), "larger")],
    ids=["UTF-16", "too large"],
)
def test_a_file_that_is_not_source_is_refused(data, message, tmp_path):
    (tmp_path / "odd.c").write_bytes(data)
    with pytest.raises(LabError, match=message):
        read_sources([tmp_path / "odd.c"])


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(LabError, match=r"Cannot read .*gone\.c: No such file"):
        read_sources([tmp_path / "gone.c"])
    with pytest.raises(LabError, match=r"holds no \.c file"):
        read_sources([tmp_path])
