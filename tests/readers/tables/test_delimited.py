"""Delimited files, and through them the rules for every table."""

import csv
import io

import pytest

from tests.readers.files import lines

HEADER = ["Code", "Name", "Price"]
ROWS = [["007", "Tea; green, loose", "1,5"], ["012", "NA", "12"], ["120", 'A 5" pot', "3"]]
EXPECTED = [
    "Code: 007 | Name: Tea; green, loose | Price: 1,5",
    "Code: 012 | Name: NA | Price: 12",
    'Code: 120 | Name: A 5" pot | Price: 3',
]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read_rows(*rows):
    return lines(table(rows), "table.csv")


@pytest.mark.parametrize("name", ["a.csv", "a.TSV"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_the_delimiter_is_found_from_the_content(name, delimiter, quoting):
    assert lines(table([HEADER, *ROWS], delimiter=delimiter, quoting=quoting), name) == EXPECTED


def test_excels_delimiter_hint_is_no_row():
    assert lines("sep=;\r\n" + table([HEADER, *ROWS], delimiter=";"), "a.csv") == EXPECTED


def test_a_sheet_saved_as_unicode_text_is_a_table():
    assert lines(table([HEADER, *ROWS], delimiter="\t").encode("utf-16"), "a.txt") == EXPECTED


def test_empty_rows_and_columns_change_nothing():
    padded = [["", *row, *[""] * 5000] for row in [[], HEADER, [], ROWS[0], [], [], *ROWS[1:]]]
    assert read_rows(*padded) == EXPECTED


@pytest.mark.parametrize(
    "titles",
    [
        [["Price list"]],
        [["Price list", "", ""], []],
        [["Price list"], ["Exported:", "2024-03-01"], []],
        [["Prepared by", "Purchasing"]],
        [["Prices", "spring", "final"], []],
    ],
)
def test_titles_above_the_header_are_kept_and_name_nothing(titles):
    kept = [" | ".join(filter(None, title)) for title in titles if title]
    assert read_rows(*titles, HEADER, *ROWS) == kept + EXPECTED


def test_a_title_of_several_cells_is_not_the_header_of_a_wider_table_of_words():
    rows = [["Staff", "spring", "draft"], [], ["A", "B", "C", "D"], ["w", "x", "y", "z"]]
    assert read_rows(*rows)[1] == "A: w | B: x | C: y | D: z"


def test_a_dateline_is_not_the_header_of_two_columns():
    rows = [["Exported", "2024-03-01"], ["Item", "Price"], ["Tea", "4"]]
    assert read_rows(*rows) == ["Exported | 2024-03-01", "Item: Tea | Price: 4"]


def test_a_title_with_commas_does_not_choose_the_delimiter():
    text = "Prices, spring, all shops\nItem;Price\nTea;1,5\nPot;3,5\n"
    assert lines(text, "a.csv")[1:] == ["Item: Tea | Price: 1,5", "Item: Pot | Price: 3,5"]


def test_a_first_row_of_data_names_nothing():
    assert read_rows(["Tea", "4"], ["Pot", "9"]) == ["Tea | 4", "Pot | 9"]


def test_years_can_name_columns_beside_a_blank_corner():
    rows = [["", "2023", "2024"], ["North", "5", "6"]]
    assert read_rows(*rows) == ["North | 2023: 5 | 2024: 6"]


def test_a_header_of_two_rows_gives_both_names():
    rows = [["Shop", "2023", "", "2024", ""], ["", "In", "Out", "In", "Out"], ["A", *"1234"]]
    assert read_rows(*rows) == ["Shop: A | 2023 In: 1 | 2023 Out: 2 | 2024 In: 3 | 2024 Out: 4"]


@pytest.mark.parametrize(
    "header",
    [
        [["Shop", "Price", "Price", "Staff"], ["", "Net", "Gross", ""]],
        [["Shop", "Price", "Price", "Staff"], ["Shop", "Net", "Gross", "Staff"]],
        [["Shop", "Price", "", "Staff"], ["", "Net", "Gross", ""]],
    ],
)
def test_an_upper_row_as_wide_as_the_table_is_not_the_whole_header(header):
    expected = "Shop: Quay | Price Net: 4 | Price Gross: 5 | Staff: 3"
    assert read_rows(*header, ["Quay", *"453"], *header, ["Quay", *"453"]) == [expected] * 2


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        (["Name,Type", "Name,text", "Age,number"], "Name: Name | Type: text"),
        (["Shop,Tel,Tel", "Quay,none,none", "Mast,1,2"], "Shop: Quay | Tel: none | Tel: none"),
        (["Shop,Cook,Cook", "Quay,Ana,Bo", "Mast,Cy,Di"], "Shop: Quay | Cook: Ana | Cook: Bo"),
    ],
)
def test_a_first_row_of_words_is_not_taken_into_the_header(rows, first):
    assert lines("\n".join(rows), "a.csv")[0] == first


def test_a_row_of_units_joins_the_names():
    rows = [["Item", "Mass", "Price"], ["", "kg", "$"], ["Tea", "2", "4"]]
    assert read_rows(*rows) == ["Item: Tea | Mass (kg): 2 | Price ($): 4"]


def test_a_repeated_header_is_no_row():
    assert read_rows(HEADER, ROWS[0], HEADER, *ROWS[1:]) == EXPECTED


def test_a_second_table_has_names_of_its_own():
    rows = [["Item", "Price"], ["Tea", "4"], [], ["Staff"], [], ["Team", "Size"], ["Shop", "3"]]
    assert read_rows(*rows) == ["Item: Tea | Price: 4", "Staff", "Team: Shop | Size: 3"]


def test_a_missing_value_after_an_empty_row_starts_no_table():
    rows = [["Item", "Price"], ["Tea", "4"], [], ["Pot", "NA"], ["Cup", "2"]]
    assert read_rows(*rows)[1:] == ["Item: Pot | Price: NA", "Item: Cup | Price: 2"]


def test_a_first_row_that_lacks_its_figure_is_no_header():
    rows = [["Item", "Shop", "Price"], [], ["Tea", "Quay", ""], ["Pot", "Mast", "9"]]
    assert read_rows(*rows)[0] == "Item: Tea | Shop: Quay"


def test_no_cell_is_lost_from_a_ragged_table():
    rows = [["A", "B", "Unused"], ["x", "y"], ["p", "", "", "extra"]]
    assert read_rows(*rows) == ["Unused", "A: x | B: y", "A: p | extra"]


def test_a_line_break_in_a_cell_stays_in_its_row():
    assert read_rows(["A", "B"], ["one\ntwo", "x"]) == ["A: one two | B: x"]


def test_a_quote_that_never_closes_spoils_one_row_only():
    assert lines('A,B\n"open,1\nshut,2\n', "a.csv") == ['A: "open | B: 1', "A: shut | B: 2"]


def test_a_code_that_was_guarded_from_excel_is_bare():
    assert lines('Code,N\n="007",1\n', "a.csv") == ["Code: 007 | N: 1"]


def test_one_column_is_a_list():
    assert lines('Name\nTea\n"Pot, large"\n', "a.csv") == ["Name", "Tea", "Pot, large"]
