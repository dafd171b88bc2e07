"""A table under another, and the rows of data that only look like a second header."""

import pytest

from tests.readers.tables.layouts import table_lines

CREW = ["Name|Watch|Pay", "Ida|Dawn|2100", "Bo|Dusk|1900"]


def sheet(*rows):
    return table_lines(*rows, saved_as="csv")


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (["Boat|Hull|Oars", "Gig|Oak|6", "Punt|Elm|2"], "Boat: Punt | Hull: Elm | Oars: 2"),
        (["", "Boat|Hull|Cost", "Gig|Oak|2400"], "Boat: Gig | Hull: Oak | Cost: 2400"),
        (["Fleet", "Boat|Hull|Cost", "Gig|Oak|2400"], "Boat: Gig | Hull: Oak | Cost: 2400"),
        (["", "Boat|Hull|Yard", "Gig|Oak|Rye"], "Boat: Gig | Hull: Oak | Yard: Rye"),
        (["", "Boat|Oars", "Gig|6"], "Boat: Gig | Oars: 6"),
        (["", "A|B|C|D", "w|x|y|1"], "A: w | B: x | C: y | D: 1"),
        (["", "|2030||2031|", "Boat|In|Out|In|Out", "Gig|1|2|3|4"], "2031 In: 3 | 2031 Out: 4"),
    ],
)
def test_a_second_table_has_names_of_its_own(rows, last):
    found = sheet(*CREW, *rows)
    assert found[1] == "Name: Bo | Watch: Dusk | Pay: 1900"
    assert found[-1].endswith(last)


def test_other_years_rename_the_columns():
    rows = table_lines("|2031|2030", "Fees|5|6", "|2029|2028", "Fees|7|8")
    assert rows[1] == "Fees | 2029: 7 | 2028: 8"


def test_the_same_years_under_another_period_are_no_repeated_header():
    years = ["|2031|2030", "Fees|5|6"]
    rows = table_lines("|Quarter|<", *years, "|Half year|<", *years)
    assert rows[1] == "Fees | Half year 2031: 5 | Half year 2030: 6"


@pytest.mark.parametrize(
    "odd", ["Cy|Noon|n/a", "Cy|Noon|On leave", "Cy|Dawn|Unpaid", "Cy|Noon|", "Cy|Noon|unpaid"]
)
def test_a_row_with_no_figure_is_still_data(odd):
    assert sheet(*CREW, odd, "Di|Late|80", "Ed|Early|70")[-1] == "Name: Ed | Watch: Early | Pay: 70"


def test_after_a_row_in_doubt_there_are_no_names():
    rows = sheet("Plan|Basic|Plus", "Users|5|50", "Help|Email|Phone", "Boats|3|30")
    assert rows == ["Plan: Users | Basic: 5 | Plus: 50", "Help | Email | Phone", "Boats | 3 | 30"]


def test_under_a_bold_header_a_plain_row_is_data():
    rows = table_lines("*Plan|*Basic|*Plus", "Users|5|50", "Help|Email|Phone", "Boats|3|30")
    assert rows[-1] == "Plan: Boats | Basic: 3 | Plus: 30"


def test_one_odd_word_does_not_cost_a_long_table_its_names():
    rows = [f"Hand {n}|Watch {n}|{n}" for n in range(60)]
    assert sheet(CREW[0], *rows, "Cy|Noon|Unpaid", *rows)[-1].endswith("Pay: 59")


def test_a_bold_total_in_words_is_no_header():
    rows = table_lines("*Name|*Watch|*Post", "Ida|Dawn|Bow", "*Bo|*Dusk|*Helm", "Cy|Noon|Mast")
    assert rows[-1] == "Name: Cy | Watch: Noon | Post: Mast"


def test_notes_above_a_table_name_nothing():
    rows = sheet("Report|Wages", "Version|3", "", *CREW)
    assert rows[:3] == ["Report | Wages", "Version | 3", "Name: Ida | Watch: Dawn | Pay: 2100"]


def test_figures_that_start_under_words_have_a_header_of_their_own():
    rows = ["Name|Watch|Post", "Ida|Dawn|Bow", "Bo|Dusk|Helm", "Boat|Hull|Oars", "Gig|Oak|6"]
    assert table_lines(*rows, "Punt|Elm|2")[-1] == "Boat: Punt | Hull: Elm | Oars: 2"


def test_a_column_that_goes_on_as_before_tells_against_a_new_header():
    assert sheet(*CREW, "Cy|Noon|Unpaid", "Di|Dawn|80", "Ed|Late|70")[-1] == "Ed | Late | 70"
