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


def test_a_line_that_says_nothing_new_is_left_out(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(terminal, "time", clock)
    with terminal.TerminalReporter() as reporter:
        for seconds, done in [(0, 0), (30, 2), (60, 2), (90, 3)]:
            clock.monotonic = lambda seconds=seconds: seconds
            reporter.advance("Starting", done, 4)

    assert capsys.readouterr().err.splitlines() == ["Starting: 50%", "Starting: 75%"]
