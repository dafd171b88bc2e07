"""Which rows name the columns. No name is better than a wrong one."""

import pytest

from tests.readers.files import lines
from tests.readers.tables.layouts import table_lines


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(["Status|Signed", "Owner|Legal"], id="two columns of words"),
        pytest.param(["Owner:|Ida|Berth:|East", "Boat:|Yawl|Flag:|Red"], id="colons"),
        pytest.param(["*Owner|Ida|*Berth|East", "*Boat|Yawl|*Crew|4"], id="bold labels"),
        pytest.param(["Ida|ida@a.example|Legal", "Bo|bo@a.example|Sales"], id="addresses"),
        pytest.param(["INV-101|Ida|Paid", "INV-102|Bo|Due"], id="codes"),
        pytest.param(["Ida|Legal|3 May 2031", "Bo|Sales|9 June 2031"], id="dates in words"),
        pytest.param(["Tea|Dry|2 kg", "Rice|Wet|10 kg"], id="measures"),
        pytest.param(["Ida|Legal|Day", "Bo|Legal|Night", "Cy|Legal|Late"], id="a value recurs"),
        pytest.param(["Item 9.|Changes", "Item 9A.|Controls"], id="numbered items"),
        pytest.param(
            ["Ida|Legal|She drafts all of the leases for the east quay", "Bo|Sales|New"], id="prose"
        ),
        pytest.param(["Vessel|Grey Heron", "Crew|12", "Berths|8"], id="a name above figures"),
        pytest.param(["Boat|Grey Heron|Berth|East wall", "Master|Ida|Flag|Red"], id="two pairs"),
        pytest.param(["Loss|$(4)|(2)%", "Gain|$5|3%"], id="losses"),
        pytest.param(["Tea|75²|4*", "Rice|3|5"], id="figures with notes"),
    ],
)
def test_a_first_row_of_data_names_nothing(rows):
    assert table_lines(*rows) == [
        row.lstrip("*").replace("|*", "|").replace("|", " | ") for row in rows
    ]


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        (["Item|Unit price", "Tea|$4", "Pot|$9"], "Item: Tea | Unit price: $4"),
        (["Item|Lead time", "Tea|1 day", "Pot|9 days"], "Item: Tea | Lead time: 1 day"),
        (["Year|Event", "1998|Built", "2004|Sold"], "Year: 1998 | Event: Built"),
        (["Shop|2031", "Quay|5", "Mast|6"], "Shop: Quay | 2031: 5"),
        (["|2031", "Fees|$5", "Tax|6"], "Fees | 2031: $5"),
        (["|2030-2031|2031¹", "Fees|5|6"], "Fees | 2030-2031: 5 | 2031¹: 6"),
        (["Loan|30 days|90 days", "Small|2%|3%"], "Loan: Small | 30 days: 2% | 90 days: 3%"),
        (["Name|Team|Shift", "Ida|Legal|Day"], "Name: Ida | Team: Legal | Shift: Day"),
    ],
)
def test_a_row_unlike_its_columns_names_them(rows, first):
    assert table_lines(*rows)[0] == first


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["|Year ended|<", "|2031|2030"], ("Year ended 2031", "Year ended 2030")),
        (["|Opening|Closing", "|balance|balance"], ("Opening balance", "Closing balance")),
        (["|2031|2030", "|£'000|£'000"], ("2031 (£'000)", "2030 (£'000)")),
        (["|Mass|<", "|dry|wet"], ("Mass dry", "Mass wet")),
    ],
)
def test_the_rows_of_a_header_are_read_down(header, names):
    assert table_lines(*header, "Tea|4|5")[0].startswith("Tea | {}: 4 | {}: 5".format(*names))


def test_the_last_group_of_a_csv_header_is_no_wider_than_the_others():
    rows = table_lines("|A||B||", "Shop|In|Out|In|Out|Staff", "Quay|1|2|3|4|5", saved_as="csv")
    assert rows[0].endswith("B Out: 4 | Staff: 5")


def test_figures_name_columns_where_the_file_says_so():
    markup = "<table><tr><td><th>10<th>20<tr><th>Oak<td>4<td>7</table>"
    assert lines(markup, "a.html") == ["Oak | 10: 4 | 20: 7"]


def test_an_empty_markdown_header_names_nothing():
    assert lines("| | |\n|-|-|\n|Owner|Ida|\n|Berth|East|", "a.md") == [
        "Owner | Ida",
        "Berth | East",
    ]


def test_with_no_names_an_empty_cell_keeps_its_place():
    assert table_lines("Oak|1|2", "Elm||4", "Ash|5|6")[1] == "Elm | | 4"


def test_a_subheading_takes_no_name():
    assert table_lines("Item|Net|Gross", "Drinks:", "Tea|4|5")[0] == "Drinks:"


def test_a_long_name_keeps_the_end_that_tells_it_apart():
    rows = table_lines(f"|{'Very long ' * 15}|<", "|2031|2030", "Fees|4|5")
    assert "long 2031: 4 |" in rows[-1]


def test_a_column_of_currencies_with_its_own_name_stays_one():
    rows = table_lines("Amount|Currency|Units", "5|$|3", "7|€|2")
    assert rows[0] == "Amount: 5 | Currency: $ | Units: 3"


def test_a_currency_after_its_figure_joins_that_one():
    assert table_lines("|Net||Gross|", "Tea|4|€|5|€") == ["Tea | Net: 4€ | Gross: 5€"]


def test_a_figure_with_no_sign_may_span_the_column_of_signs():
    rows = table_lines("|2031|<|<|2030|<|<", "Fees|$|9||$|8|", "Tax|(4|<|)|2|<|")
    assert rows == ["Fees | 2031: $9 | 2030: $8", "Tax | 2031: (4) | 2030: 2"]


@pytest.mark.parametrize("period", ["2031", "Years ended June 30,", "As at 31 May 2031"])
def test_a_period_in_the_corner_goes_with_the_figures(period):
    rows = table_lines(f"{period}|Cost|Value", "Boats|4|5")
    assert rows == [f"Boats | {period} Cost: 4 | {period} Value: 5"]


def test_a_row_of_ticks_is_no_part_of_the_header():
    rows = table_lines("|Deck|<|Hold|<", "Ida|X|X||X", "Bo||X|X|")
    assert rows[-1] == "Bo | Deck: X | Hold: X"


def test_a_column_that_only_spaces_a_group_adds_no_line():
    assert len(table_lines("|Year ended|<|<", "|2031||2030", "Fees|4||5")) == 1
