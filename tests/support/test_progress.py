import sys

import pytest

from testlab.support import system


@pytest.mark.parametrize(("quiet", "is_shown"), [(1e9, False), (0, True)])
def test_a_bar_is_made_only_after_the_delay(monkeypatch, capsys, quiet, is_shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(system, "_QUIET_SECONDS", quiet)
    with system.progress("Counting", 10, "sheep") as advance:
        advance(3)
        advance(7)
    printed = capsys.readouterr().err
    assert ("3/10" in printed) if is_shown else (printed == "")
