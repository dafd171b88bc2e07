"""A table's cells, as people save them, become typed columns."""

import csv
import io

import openpyxl
import pytest

from citeloop.readers import extract
from citeloop.settings.reading import ReadingSettings


def tables_of(text, name="t.csv"):
    return extract(text.encode(), name, ReadingSettings()).tables


def column_of(cells, delimiter=";"):
    file = io.StringIO()
    rows = [("Item", "Value"), *((f"Thing {'abcdef'[n]}", cell) for n, cell in enumerate(cells))]
    csv.writer(file, delimiter=delimiter).writerows(rows)
    [table] = tables_of(file.getvalue())
    return table.info.columns[1], [row[1] for row in csv.reader(io.StringIO(table.csv))]


@pytest.mark.parametrize(
    ("cells", "kind", "values", "unit"),
    [
        (["7", "-12", "３４０"], "BIGINT", ["7", "-12", "340"], None),
        (["9.876,25", "14,5", "2.000"], "DECIMAL(38,2)", ["9876.25", "14.5", "2000"], None),
        (["9,876.25", "14.5", "2,000"], "DECIMAL(38,2)", ["9876.25", "14.5", "2000"], None),
        (["$4,100", "($75)", "980"], "BIGINT", ["4100", "-75", "980"], "$"),
        (["12,00 €", "1 300,10 €", "5,5 €"], "DECIMAL(38,2)", ["12.00", "1300.10", "5.5"], "€"),
        (["1'250.50", "80-", "−3"], "DECIMAL(38,2)", ["1250.50", "-80", "-3"], None),
        (["12,34,567", "1,000", "8"], "BIGINT", ["1234567", "1000", "8"], None),
        (["8%", "12.5 %", "100%"], "DECIMAL(38,1)", ["8", "12.5", "100"], "%"),
        (["4 kg", "n/a", "19 kg"], "BIGINT", ["4", "", "19"], "kg"),
        (
            ["2024-02-29", "1 Mar 2024", "April 2, 2024"],
            "DATE",
            ["2024-02-29", "2024-03-01", "2024-04-02"],
            None,
        ),
        (
            ["03.04.2024", "5. März 2024", "15-Jan-24"],
            "DATE",
            ["2024-04-03", "2024-03-05", "2024-01-15"],
            None,
        ),
        (
            ["03/04/2024", "25/12/2024", "1/2/24"],
            "DATE",
            ["2024-04-03", "2024-12-25", "2024-02-01"],
            None,
        ),
        (
            ["03/04/2024", "12/25/2024", "1/2/24"],
            "DATE",
            ["2024-03-04", "2024-12-25", "2024-01-02"],
            None,
        ),
        (
            ["2024-05-01 09:30", "5/13/2024 1:05 PM"],
            "TIMESTAMP",
            ["2024-05-01 09:30:00", "2024-05-13 13:05:00"],
            None,
        ),
    ],
)
def test_a_column_is_typed_from_its_cells(cells, kind, values, unit):
    column, stored = column_of(cells)

    assert (column.type, stored, column.unit) == (kind, values, unit)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["00417", "12345", "09001"], "00417 is a code"),
        (["1.250", "3.400", "12.000"], "1.250 can mean 1.250 or 1250"),
        (["03/04/2024", "05/06/2024"], "03/04/2024 can mean 2024-03-04 or 2024-04-03"),
        (["$12", "€15", "$9"], "differ in their unit"),
        (["15%", "0.2", "30%"], "differ in their unit"),
        (["1,234.50", "1.234,50", "7"], "written in different ways"),
        (["12", "about forty", "9", "31"], "'about forty' is no number"),
    ],
)
def test_a_doubtful_column_stays_text_and_says_why(cells, cause):
    column, stored = column_of(cells)

    assert (column.type, stored) == ("VARCHAR", cells)
    assert cause in column.note


def test_another_column_or_the_format_decides_a_doubtful_one():
    [table] = tables_of("Item;Count;Price\nRope;1.250;3,5\nTar;2.000;12,25\n")
    column, stored = column_of(["1,250", "3,400"], delimiter=",")

    assert table.csv == "Rope,1250,3.5\nTar,2000,12.25\n"
    assert (stored, column.note) == (["1250", "3400"], "1,250 is read as 1250.")


ROWS = "Rope,North,10\nTar,South,25\nOars,North,7\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Item,Region,Cost\n{ROWS}Total,,42\n",
        f"Item,Region,Cost\n{ROWS},,42\n",
        f"Item,Region,Cost\n{ROWS}Yhteensä,,42\n",
        f"Item,Region,Cost\n{ROWS}GRAND TOTAL,All regions,42\n",
        f"Item,Region,Cost\nTotal,,42\n{ROWS}",
        f"Item,Region,Cost\n{ROWS}Total,,42\nAverage,,14\n",
        f"Item,Region,Cost\n{ROWS}Total,,42\n".replace("Oars", "First subtotal,,35\nOars"),
        f"Costs of the yard\n\nItem,Region,Cost\n{ROWS}\nTotal,,42\n".replace("Tar", ",,\nTar"),
    ],
)
def test_a_tables_own_totals_are_left_out(text):
    [table] = tables_of(text)

    assert table.csv == ROWS
    assert "totals are left out" in table.info.notes[0]


def test_a_row_of_units_or_of_dashes_is_no_row():
    [table] = tables_of(f"Item,Region,Cost\n-,-,(EUR)\n{ROWS}---,---,---\n")

    assert table.csv == ROWS


def test_a_row_that_is_only_named_like_a_total_stays():
    [table] = tables_of(f"Item,Region,Cost\n{ROWS}Total Marine Paint,South,30\n")

    assert table.info.rows == 4
    assert table.info.notes == ["These rows are kept, and may be totals: 'Total Marine Paint'."]


def test_the_tables_of_a_document_are_numbered_and_keep_their_scale():
    table = "| Year | Sales | sales |\n| --- | --- | --- |\n| 2023 | 5 | 1 |\n| 2024 | 8 | 2 |\n"
    first, second = tables_of(
        f"# Report\n\nSales (in millions)\n\n{table}\nMore.\n\n{table}", "r.md"
    )

    assert (first.info.name, second.info.name) == ("#1", "#2")
    assert [column.name for column in first.info.columns] == ["Year", "Sales", "sales 2"]
    assert first.info.notes == ["The figures are in millions."]


@pytest.mark.parametrize(
    ("rows", "costs"),
    [
        ("Rope,N,11/Tar,N,22/,,33/Oars,S,5/Sail,S,8/,,13/,,46", [11, 22, 5, 8]),
        (
            "1 May 2024,Rope,11/2 May 2024,Tar,22/31 May 2024,Total of May,33/1 June 2024,Oars,5",
            [11, 22, 5],
        ),
        ("Rope,N,11/Tar,N,22/Gear,N,33/Oars,S,5/Sail,S,8/Rig,S,13/Total,,46", [11, 22, 5, 8]),
        ("Rope,N,11/Tar,N,22/Oars,S,33/Total,,66", [11, 22, 33]),
        ("Rope,N,11/Tar,N,22/Total,,33/Note: before tax", [11, 22]),
    ],
)
def test_subtotals_go_where_the_table_proves_them(rows, costs):
    [table] = tables_of("Item,Region,Cost\n" + rows.replace("/", "\n"))

    assert [int(row[2]) for row in csv.reader(io.StringIO(table.csv))] == costs
    assert "may be totals" not in " ".join(table.info.notes)


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("Rope,N,11/Tar,N,22/Gear,N,33/Oars,S,5/Sail,S,8/Rig,S,13", "may be totals: 'Gear', 'Rig'"),
        ("Everything,All,46/Rope,N,11/Tar,N,21/Oars,S,14", "may be totals: 'Everything'"),
        ("501,Keel,11/502,Wale,22/503,,33", "may be totals: '503'"),
        (
            "Boats,N,30/of which new,N,12/Sheds,S,20/Total,,50",
            "do not add up to its own 'Total' of 50",
        ),
        ("Rope,N,11/Tar,N,22/Source: the yard/Tax rate,,19", "below a total or a note: 'Tax rate'"),
    ],
)
def test_a_row_that_may_spoil_a_sum_stays_and_is_named(rows, note):
    [table] = tables_of("Item,Region,Cost\n" + rows.replace("/", "\n"))

    assert note in " ".join(table.info.notes)


def test_one_odd_cell_splits_no_table():
    [table] = tables_of("Item,Cost\nRope,9.00\nTar,4.00 DR\nOars,1.50\nSail,7.25\nPitch,2.00\n")

    assert (table.info.rows, table.info.columns[1].type) == (5, "VARCHAR")


def test_a_merged_amount_counts_once_and_a_total_spares_the_table_beside_it():
    book = openpyxl.Workbook()
    rows = [("Rope", 40, None, "Ann", 3), ("Tar", None, None, "Bo", 5), ("Oars", 9, None, "Cy", 6)]
    for row in [("Item", "Freight", None, "Crew", "Days"), *rows, ("Total", 49, None, "Di", 7)]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(file := io.BytesIO())

    [table] = extract(file.getvalue(), "t.xlsx", ReadingSettings()).tables

    assert table.csv == "Rope,40,Ann,3\nTar,,Bo,5\nOars,9,Cy,6\n,,Di,7\n"
