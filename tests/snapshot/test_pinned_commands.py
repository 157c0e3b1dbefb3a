"""What the commands print with `--json`, and their exit status."""

import json
import shlex
import subprocess
import sys

import pytest

COMMANDS = {
    "mutants": "mutants collision_alert --operators sufficient",
    "run": "run triangle --min-score 0.95",
    "run-main": "run formatter --operators ROR",
    "run-calls": "run window_manager --operators LCR",
    "run-weak": "run sort --operators ROR --compare statement",
    "check-holds": "check three_way --ltl 'G(exit -> {result <= 50})'",
    "metamorphic": "metamorphic sort --operators ROR",
    "oracle": "oracle flight_mode --operators LCR --per-test",
    "experiment": "experiment middle --strategy 0.1 --strategy ROR --size 20 --seeds 3",
}
# These print inputs that Z3 may have picked.
SOLVING_COMMANDS = {
    "generate": "generate next_date --criterion mcdc --seed 2",
    "check-violated": "check three_way --ltl 'G !{d == 40}'",
    "analyse": "analyse middle --operators ROR -o analysis",
}


@pytest.mark.parametrize("name", COMMANDS | SOLVING_COMMANDS)
def test_json(name, pin, tmp_path):
    arguments = shlex.split((COMMANDS | SOLVING_COMMANDS)[name])
    command = [sys.executable, "-m", "testlab", *arguments, "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout, done.stderr
    # The last digits of a mean depend on the order in which the processor adds.
    printed = json.loads(done.stdout, parse_float=lambda digits: round(float(digits), 9))

    texts = {"status": f"exits with {done.returncode}, and prints {', '.join(printed)}"}
    values = {}
    for key, value in printed.items():
        items = value if isinstance(value, list) else [value]
        values[key] = "\n".join(json.dumps(item) for item in items)
    if name in SOLVING_COMMANDS:
        pin(texts, solved=values)
    else:
        pin(texts | values)
