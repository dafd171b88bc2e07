import io

import pytest
from rich.console import Console

from citeloop.cli import results
from citeloop.client.answer_tables import split_tables

FARES = "| Route | Fare |\n| --- | ---: |\n| Hoy | £4 [1] |\n| Far Sound | £12 [2] |"


@pytest.fixture
def printed(monkeypatch):
    def printed(answer, *, terminal=True):
        console = Console(
            file=io.StringIO(), force_terminal=terminal, color_system=None, soft_wrap=True, width=40
        )
        monkeypatch.setattr(results, "out", console)
        results.print_answer(answer)
        return console.file.getvalue()

    return printed


@pytest.mark.parametrize(
    ("written", "cells"),
    [
        ("a | b\n:-|:-:\n1 | 2", [["a", "b"], ["1", "2"]]),
        ("| a | b |\r\n|---|---|\r\n| 1 | 2 |\r\n", [["a", "b"], ["1", "2"]]),
        (
            "| a | b |\n|-|-|\n| 1 | 2 | [1]\n| 3 |",
            [["a", "b", ""], ["1", "2", "[1]"], ["3", "", ""]],
        ),
        ("| | b |\n|-|-|\n| x \\| y | |", [["", "b"], ["x | y", ""]]),
    ],
    ids=["no outer bars", "Windows lines", "ragged", "empty and escaped"],
)
def test_a_table_keeps_every_cell(written, cells):
    [table] = split_tables(written)

    assert [table.header, *table.rows] == cells


@pytest.mark.parametrize("answer", ["a | b\nc | d", "Title\n---\na | b", f"```\n{FARES}\n```"])
def test_other_text_with_bars_is_no_table(answer):
    assert list(split_tables(answer)) == [answer]


def test_a_terminal_gets_aligned_columns(printed):
    lines = [line.strip() for line in printed(f"Fares:\n\n{FARES}").splitlines() if "£" in line]

    assert lines == ["Hoy          £4 [1]", "Far Sound   £12 [2]"]


def test_a_pipe_gets_the_answer_as_it_is(printed):
    assert printed(FARES, terminal=False) == f"{FARES}\n"


def test_a_long_cell_is_folded_and_not_cut(printed):
    assert printed(FARES.replace("Hoy", "x" * 90)).count("x") == 90


def test_a_table_with_too_many_columns_for_the_terminal_is_left_as_written(printed):
    wide = "\n".join(f"|{cell}" * 20 for cell in "a-1")

    assert printed(wide) == f"{wide}\n"


def test_a_cell_cannot_steer_the_terminal(printed):
    shown = printed(FARES.replace("Hoy", "\x1b[2J[red]Hoy").replace("Route", "[b]Route"))

    assert ("\x1b" in shown, "[red]Hoy" in shown, "[b]Route" in shown) == (False, True, True)
