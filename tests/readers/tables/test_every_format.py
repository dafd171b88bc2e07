"""The same table reads alike, whichever format it was saved in."""

from functools import partial

import pytest

from tests.readers.tables.layouts import WRITERS, table_lines


@pytest.fixture(params=WRITERS)
def rows_of(request):
    return partial(table_lines, saved_as=request.param)


@pytest.fixture(params=[name for name in WRITERS if name != "csv"])
def styled_rows_of(request):
    return partial(table_lines, saved_as=request.param)


def test_a_cell_merged_down_stands_in_each_of_its_rows(styled_rows_of):
    assert styled_rows_of("Sea|Port|Boats", "North|Wick|3", "^|Oban|^", "South|Rye|5") == [
        "Sea: North | Port: Wick | Boats: 3",
        "Sea: North | Port: Oban | Boats: 3",
        "Sea: South | Port: Rye | Boats: 5",
    ]


def test_a_cell_merged_across_has_the_names_of_all_its_columns(styled_rows_of):
    rows = styled_rows_of("Shop|Sat|Sun", "Quay|early|late", "Mast|shut|<")
    assert rows[1] == "Shop: Mast | Sat / Sun: shut"


def test_three_rows_of_header_make_one_name(rows_of):
    rows = rows_of(
        "Farm|Wheat|<|<|<|Oats|<|<|<",
        "^|Hill|<|Vale|<|Hill|<|Vale|<",
        "^|Sown|Cut|Sown|Cut|Sown|Cut|Sown|Cut",
        "Elm|1|2|3|4|5|6|7|8",
    )
    assert rows == [
        "Farm: Elm | Wheat Hill Sown: 1 | Wheat Hill Cut: 2 | Wheat Vale Sown: 3 | "
        "Wheat Vale Cut: 4 | Oats Hill Sown: 5 | Oats Hill Cut: 6 | Oats Vale Sown: 7 | "
        "Oats Vale Cut: 8"
    ]


def test_the_name_of_the_first_column_may_stand_in_the_lowest_row(rows_of):
    rows = rows_of("|A|<|<|<|B|<|<|<", "|x|<|y|<|x|<|y|<", "Farm" + "|In|Out" * 4, "Elm" + "|1" * 8)
    assert rows[0].startswith("Farm: Elm | A x In: 1 | A x Out: 1 | A y In: 1")
    assert rows[0].endswith("B y Out: 1")


def test_a_group_ends_where_its_merged_cell_does(styled_rows_of):
    rows = styled_rows_of("|Price|<|", "Shop|Net|Gross|Staff", "Quay|4|5|3")
    assert rows == ["Shop: Quay | Price Net: 4 | Price Gross: 5 | Staff: 3"]


def test_a_title_across_the_table_names_no_column(rows_of):
    rows = rows_of("Harbour dues|<|<", "Boat|Day|Week", "Yawl|4|20")
    assert rows == ["Harbour dues", "Boat: Yawl | Day: 4 | Week: 20"]


def test_signs_in_cells_of_their_own_join_their_figures(rows_of):
    rows = rows_of(
        "|2031|<||2030|<|", "Fees|$|910||$|870|", "Refunds||(45|)||(8|)", "Growth||4|%||2|%"
    )
    assert rows == [
        "Fees | 2031: $910 | 2030: $870",
        "Refunds | 2031: (45) | 2030: (8)",
        "Growth | 2031: 4% | 2030: 2%",
    ]


def test_labels_with_values_name_no_column(rows_of):
    rows = ["Vessel|Grey Heron", "Master|Ida Marsh", "Berth|East wall"]
    assert rows_of(*rows) == [row.replace("|", " | ") for row in rows]


def test_labels_with_values_of_several_kinds_name_no_column(rows_of):
    rows = ["Vessel|Heron", "Built|1998", "Master|Ida", "Crew|12", "Dues|$40"]
    assert rows_of(*rows) == [row.replace("|", " | ") for row in rows]


def test_a_bold_row_names_two_columns_of_words(styled_rows_of):
    rows = styled_rows_of("*Term|*What it means", "Berth|A place to moor")
    assert rows == ["Term: Berth | What it means: A place to moor"]


def test_a_second_header_in_bold_renames_the_columns(styled_rows_of):
    rows = styled_rows_of("*Boat|*Crew", "Yawl|4", "*Crane|*Tonnes", "Old Tom|9")
    assert rows == ["Boat: Yawl | Crew: 4", "Crane: Old Tom | Tonnes: 9"]
