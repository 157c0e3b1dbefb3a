"""The `testlab` command, which also writes to standard error when each stage started and ended."""

import atexit
import json
import sys
import time
from collections.abc import Callable
from typing import Any

spans: dict[str, tuple[float, float]] = {}


def note(module: object, name: str, label: str) -> None:
    function: Callable[..., Any] = getattr(module, name)

    def timed(*arguments: Any, **named: Any) -> Any:
        start = time.time()
        result = function(*arguments, **named)
        spans.setdefault(label, (start, time.time()))
        return result

    setattr(module, name, timed)


def main() -> None:
    start = time.time()
    import testlab.cli
    from testlab.mutation import matrix
    from testlab.mutation.engines import schemata
    from testlab.running.native import runtime_cache

    spans["import"] = start, time.time()
    note(runtime_cache, "_compiled", "compile the runtime")
    note(testlab, "load", "read the program")
    note(testlab.cli.mutation, "own_suite", "read the suite")
    note(testlab, "mutate", "mutate")
    note(schemata, "Runner", "write and compile the metamutant")
    note(matrix, "run_original", "build and run the original")
    note(schemata, "reached", "find the reached cells")
    note(schemata, "_screened", "screen them")
    note(schemata, "_judged", "run the rest")
    atexit.register(lambda: print(f"\n{json.dumps(spans)}", file=sys.stderr))
    testlab.cli.main()


if __name__ == "__main__":
    main()
