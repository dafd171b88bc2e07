import re
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.readers.files import (
    lines,
    place_of,
    read,
    saved,
    unzipped,
    workbook,
    zipped,
)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        ("NA", "General", "NA"),
        ("007", "@", "007"),
        (7, "000", "007"),
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (123456789012345, "General", "123456789012345"),
        (True, "General", "TRUE"),
        ("#N/A", "General", "#N/A"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.0#", "0.5"),
        (0.155, "0.0%", "15.5%"),
        (1200.5, '"$"#,##0.00', "$1,200.50"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (-5, "0.00", "-5.00"),
        (-5, "0;[Red]0", "-5"),
        (-1200, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"_)', "(1,200)"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (2_500_000, "#,##0,_)", "2,500,000"),
        (500, '[>=1000000]0.0,,"M";0', "500"),
        (500, "#,##0 USD", "500 USD"),
        (5551234, "000-0000", "555-1234"),
        (3, '0 "days"', "3 days"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (date(2024, 3, 1), "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-03-01"),
        (date(2024, 3, 1), "mmm-yy", "2024-03"),
        (datetime.fromisoformat("2024-03-01T14:30"), "m/d/yy h:mm", "2024-03-01 14:30"),
        (time(14, 30), "h:mm AM/PM", "14:30"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        (1e20, "yyyy-mm-dd", "1e+20"),
    ],
)
def test_a_cell_reads_as_its_author_saw_it(value, code, shown):
    book = workbook([[value]])
    book.active["A1"].number_format = code
    assert lines(saved(book)) == ["Sheet", shown]


def test_dates_of_an_old_mac_workbook_are_not_four_years_out():
    book = workbook([[date(2024, 3, 1)]])
    book.epoch = CALENDAR_MAC_1904
    assert lines(saved(book))[1] == "2024-03-01"


def test_each_sheet_with_text_is_a_heading():
    book = workbook([["Item", "Price"], ["Tea", 4]])
    book.create_sheet("Blank")
    book.create_sheet("Staff").append(["Three cooks"])
    found = read(saved(book))
    assert found.text == "Sheet\n\nItem: Tea | Price: 4\n\nStaff\n\nThree cooks"
    assert place_of(found, "cooks") == (None, "Staff")


def test_formatted_empty_columns_and_a_far_cell_cost_nothing():
    book = workbook([["Item", "Price"], ["Tea", 4]])
    for column in range(3, 3000):
        book.active.cell(1, column).font = Font(bold=True)
    book.active["XFD1048576"] = "stray"
    assert lines(saved(book))[1:] == ["Item: Tea | Price: 4", "stray"]


def test_a_cell_merged_down_labels_each_of_its_rows():
    book = workbook([["Region", "Shop"], ["North", "Quay"], [None, "Mast"]])
    book.active.merge_cells("A2:A3")
    assert lines(saved(book))[2] == "Region: North | Shop: Mast"


def test_comments_and_printed_headers_are_read():
    book = workbook([["Tea"]])
    book.active["A1"].comment = Comment("Ask first.", "")
    book.active.oddHeader.center.text = "&BR&&D only"
    assert lines(saved(book))[2:] == ["Comment on A1: Ask first.", "R&D only"]


def test_formulas_with_no_saved_result_are_calculated():
    book = workbook([["Item", "Cost"], ["Tea", "=Rates!A1*2"], ['="A"&"ll"', "=SUM(B2:B2)/8"]])
    book.create_sheet("Rates").append([3])
    book.active["B3"].number_format = "0%"
    found = read(saved(book))
    assert "Item: Tea | Cost: 6\nItem: All | Cost: 75%" in found.text
    assert not found.warnings


def with_result(formula, result, calculate_on_load):
    book = workbook([["Sum", formula]])
    book.calculation.fullCalcOnLoad = calculate_on_load
    parts = unzipped(saved(book))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub(rb"<v ?/>|<v></v>", f"<v>{result}</v>".encode(), parts[sheet])
    return zipped(parts)


@pytest.mark.parametrize(
    ("result", "calculate_on_load", "shown"), [(0, True, "2"), (0, False, "0"), (7, True, "7")]
)
def test_a_saved_result_holds_unless_it_is_a_placeholder(result, calculate_on_load, shown):
    assert lines(with_result("=1+1", result, calculate_on_load))[1] == f"Sum | {shown}"


@pytest.mark.parametrize("formula", ["=IFERROR(OURMACRO(1),0)", "=[1]Other!A1"])
def test_a_formula_that_cannot_be_calculated_is_reported_and_is_not_zero(formula):
    found = read(with_result(formula, 0, calculate_on_load=True))
    assert found.text == "Sheet\n\nSum"
    assert "no saved result" in found.warnings[0]


def test_today_is_the_day_on_which_the_workbook_was_saved():
    parts = unzipped(saved(workbook([["=YEAR(TODAY())"]])))
    core = "docProps/core.xml"
    parts[core] = re.sub(rb">\d{4}-\d\d-\d\dT", b">2019-05-06T", parts[core])
    assert lines(zipped(parts))[1] == "2019"


def test_a_cell_that_is_struck_out_is_left_out():
    book = workbook([["Item", "Was", "Now"], ["Tea", 5, 4], ["Pot", "dear", 9]])
    book.active["B2"].font = book.active["B3"].font = Font(strike=True)
    assert lines(saved(book))[2:] == ["Item: Tea | Now: 4", "Item: Pot | Now: 9"]


@pytest.mark.parametrize(
    ("font", "shown"), [({"strike": True}, "75"), ({"vertAlign": "superscript"}, "75²")]
)
def test_a_part_of_a_cell_may_be_struck_out_or_raised(font, shown):
    book = workbook([[CellRichText("75", TextBlock(InlineFont(**font), "2"))]])
    assert lines(saved(book))[1] == shown


def test_a_filter_marks_its_first_row_as_the_header():
    book = workbook([["Term", "What it means"], ["Berth", "A place to moor"]])
    book.active.auto_filter.ref = "A1:B2"
    assert lines(saved(book))[1] == "Term: Berth | What it means: A place to moor"
