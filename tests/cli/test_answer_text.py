import io

import pytest
from rich.console import Console

from citeloop.cli import results

FARES = "| Route | Fare |\n| --- | ---: |\n| Hoy | £4 [1] |\n| Far Sound | £12 [2] |"


@pytest.fixture
def printed(monkeypatch):
    def printed(answer, *, terminal=True, colours=None):
        console = Console(
            file=io.StringIO(),
            force_terminal=terminal,
            color_system=colours,
            soft_wrap=True,
            width=40,
        )
        monkeypatch.setattr(results, "out", console)
        results.print_answer(answer)
        return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())

    return printed


def test_a_terminal_gets_aligned_columns(printed):
    lines = [line.strip() for line in printed(f"Fares:\n\n{FARES}").splitlines() if "£" in line]

    assert lines == ["Hoy          £4 [1]", "Far Sound   £12 [2]"]


def test_a_list_keeps_its_numbers_and_hangs_its_lines(printed):
    answer = "1. Cast off\n7. Rise to the height of the mast and then wait there\n   - *slowly*"

    assert printed(answer).splitlines() == [
        "1. Cast off",
        "7. Rise to the height of the mast and",
        "   then wait there",
        "   • slowly",
    ]


def test_emphasis_is_styled_and_a_link_is_text(printed):
    shown = printed("**Hoy** *now* [a](http://b.example)", colours="standard")

    assert shown == "\x1b[1mHoy\x1b[0m \x1b[3mnow\x1b[0m [a](http://b.example)"


def test_a_pipe_gets_the_answer_as_it_is(printed):
    assert printed(f"**Fares**\n\n{FARES}", terminal=False) == f"**Fares**\n\n{FARES}"


def test_a_long_cell_or_word_is_folded_and_not_cut(printed):
    word = "x" * 90

    assert printed(f"{word}\n\n- {word}\n\n{FARES.replace('Hoy', word)}").count("x") == 270


def test_a_table_with_too_many_columns_for_the_terminal_keeps_them_all(printed):
    wide = "\n".join(f"|{cell}" * 20 for cell in "a-1")

    assert printed(wide).count("1") == 20


@pytest.mark.parametrize("shape", ["{}", "- {}", "`{}`", "```\n{}\n```", "|{}|\n|-|\n|{}|"])
def test_no_text_can_steer_the_terminal(printed, shape):
    shown = printed(shape.replace("{}", "\x1b[2J[red]Hoy"))

    assert ("\x1b" in shown, "[red]Hoy" in shown) == (False, True)
