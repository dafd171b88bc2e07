from types import SimpleNamespace

import pytest

from citeloop.cli import terminal


@pytest.mark.parametrize(
    ("done", "total", "slows_down", "line"),
    [
        (2, 6, False, "Work: 33%"),
        (20, 60, False, "Work: 33%, about 60 s left"),
        (20, 60, True, "Work: 33%, at least 60 s left"),
    ],
)
def test_the_time_left_is_given_once_there_is_a_rate(
    monkeypatch, capsys, done, total, slows_down, line
):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(terminal, "time", clock)
    with terminal.TerminalReporter(slows_down=slows_down) as reporter:
        reporter.advance("Work", 0, total)
        clock.monotonic = lambda: 30
        reporter.advance("Work", done, total)

    assert capsys.readouterr().err.splitlines() == [line]
