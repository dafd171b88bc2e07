"""Each value keeps its row and its column, though a PDF marks neither."""

import pytest

from tests.readers.files import lines, pdf_file, read, show
from tests.readers.pdf.pages import column, grid, row, rule, table

HEADER = ["Route", "Minutes", "Fare"]
BODY = [["North", "25", "18"], ["South", "40", "32"]]
NAMED = ["Route: North | Minutes: 25 | Fare: 18", "Route: South | Minutes: 40 | Fare: 32"]


def test_a_table_drawn_column_by_column_is_read_by_rows():
    columns = zip((72, 220, 320), zip(HEADER, *BODY, strict=True), strict=True)
    assert lines(pdf_file("".join(column(*cells, x=x) for x, cells in columns))) == NAMED


def test_labels_and_values_get_no_names():
    page = table(["Ropes", "4"], ["Oars", "9"], ["Flares", "6"])
    assert lines(pdf_file(page)) == ["Ropes | 4", "Oars | 9", "Flares | 6"]


@pytest.mark.parametrize("repeated", [[], [HEADER]])
def test_names_carry_over_to_the_next_page(repeated):
    data = pdf_file(table(HEADER, *BODY, y=120), table(*repeated, ["East", "55", "47"]))
    assert lines(data) == [*NAMED, "Route: East | Minutes: 55 | Fare: 47"]


def test_a_new_table_on_the_next_page_has_its_own_names():
    data = pdf_file(table(HEADER, *BODY), table(["Boat", "Seats", "Crew"], ["Tern", "80", "3"]))
    assert lines(data)[-1] == "Boat: Tern | Seats: 80 | Crew: 3"


def test_stacked_tables_each_have_their_names():
    page = table(HEADER, *BODY) + table(["Boat", "Seats", "Crew"], ["Tern", "80", "3"], y=635)
    assert lines(pdf_file(page)) == [*NAMED, "Boat: Tern | Seats: 80 | Crew: 3"]


def test_a_wrapped_header_is_joined():
    page = table(["Route", "Minutes at", "Fare in"], ["", "low tide", "crowns"], *BODY)
    assert lines(pdf_file(page))[0] == "Route: North | Minutes at low tide: 25 | Fare in crowns: 18"


WRAPPED = table(
    ["Grade", "Covers", "Limit"],
    ["Deckhand", "Meals and one", "62"],
    ["", "Bus Ticket", ""],
    ["Master", "All costs", "240"],
)


@pytest.mark.parametrize("rules", ["", grid([66, 214, 314, 400], [712, 696, 664, 648])])
def test_a_wrapped_cell_stays_in_its_row(rules):
    assert lines(pdf_file(WRAPPED + rules)) == [
        "Grade: Deckhand | Covers: Meals and one Bus Ticket | Limit: 62",
        "Grade: Master | Covers: All costs | Limit: 240",
    ]


def test_a_wrapped_label_joins_the_figures_on_its_last_line():
    page = table(HEADER, ["Round the outer", "", ""], ["islands", "95", "60"], *BODY)
    assert lines(pdf_file(page))[0] == "Route: Round the outer islands | Minutes: 95 | Fare: 60"


def test_a_cell_merged_down_a_grid_belongs_to_each_row():
    rules = grid([66, 214, 314, 400], [712, 696, 664]) + rule(214, 680, 400, 680)
    page = table(["Port", "Boat", "Seats"], ["", "Tern", "80"], ["", "Skua", "45"])
    assert lines(pdf_file(page + show("Ombrey", y=676) + rules)) == [
        "Port: Ombrey | Boat: Tern | Seats: 80",
        "Port: Ombrey | Boat: Skua | Seats: 45",
    ]


def test_rows_that_share_a_ruled_box_stay_apart():
    page = table(HEADER, *BODY) + grid([66, 214, 314, 400], [712, 696, 664])
    assert lines(pdf_file(page)) == NAMED


@pytest.mark.parametrize(
    "upper",
    [
        show("Summer", x=262, y=716) + show("Winter", x=455, y=716),
        row(["", "Summer", "", "Winter"], 716),
    ],
    ids=["centred", "over the first"],
)
def test_a_name_over_two_columns_belongs_to_both(upper):
    page = upper + table(
        ["", "Trips", "Fares", "Trips", "Fares"], ["North", *"1234"], ["South", *"5678"]
    )
    assert lines(pdf_file(page))[0] == (
        "North | Summer Trips: 1 | Summer Fares: 2 | Winter Trips: 3 | Winter Fares: 4"
    )


def test_a_rule_under_a_name_shows_its_columns():
    upper = show("Year to June", x=220, y=718) + rule(218, 714, 350, 714)
    page = upper + table(
        ["", "2024", "2023", "Change"], ["Fares", "9", "7", "2"], ["Fuel", "5", "4", "1"]
    )
    assert (
        lines(pdf_file(page))[0]
        == "Fares | Year to June 2024: 9 | Year to June 2023: 7 | Change: 2"
    )


def test_accounts_keep_signs_brackets_and_scale_with_their_figures():
    page = row(["", "2024", "2023"], 716, xs=(0, 250, 330)) + show(r"\(in millions\)", x=262, y=702)
    xs = (72, 215, 250, 290, 330, 347)
    page += table(
        ["Fares", "$", "1,204", "$", r"\(17", r"\)"], ["Fuel", "", "310", "", "295"], y=686, xs=xs
    )
    assert "Fares | 2024: $1,204 | 2023: $(17) | (in millions)" in lines(pdf_file(page))


def turned(matrix):
    names = "".join(
        f"BT /Plain 11 Tf {matrix} {x + 8} 716 Tm ({name}) Tj ET\n"
        for name, x in (("Deckhand", 220), ("Master", 320))
    )
    return pdf_file(names + table(["Tie up", "X", "X"], ["Set the course", "", "X"]))


def test_headings_on_their_side_name_their_columns():
    assert lines(turned("0 1 -1 0")) == [
        "Tie up | Deckhand: X | Master: X",
        "Set the course | Master: X",
    ]


def test_slanted_headings_get_a_warning():
    [warning] = read(turned("0.7 0.7 -0.7 0.7")).warnings
    assert "Headings on page 1 are turned" in warning


def test_a_list_with_hanging_numbers_is_no_table():
    page = table(
        ["1.1", "Pay on boarding."], ["1.2", "Keep the ticket."], ["1.3", "Sit down."], xs=(72, 110)
    )
    assert lines(pdf_file(page)) == [
        "1.1 Pay on boarding.",
        "1.2 Keep the ticket.",
        "1.3 Sit down.",
    ]
