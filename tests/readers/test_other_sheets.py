"""Workbooks that are no .xlsx: .xls, .xlsb, .ods and the XML of Excel 2003."""

import struct
from pathlib import Path

import pytest
import xlwt

from tests.readers.files import lines, read, refusal, saved
from tests.readers.legacy_files import compound_file, xls_book, xls_file, xlsb_file
from tests.readers.xml_files import excel_xml, open_cell, open_document, open_table, xml_cell

LEGACY_WORKBOOK = Path(__file__).with_name("menu.xls").read_bytes()
MERGED = [["Floor", "Room", "Seats"], ["Attic", "Studio", 7], [None, "Lounge", 16]]
MERGED_LINES = [
    "Menu",
    "Floor: Attic | Room: Studio | Seats: 7",
    "Floor: Attic | Room: Lounge | Seats: 16",
]


def xml_workbook(rows):
    ((value, code),) = rows[1][1:]
    style = f"<Style ss:ID='s'><NumberFormat ss:Format='{code}'/></Style>"
    cells = [xml_cell("Item") + xml_cell("Value"), xml_cell("Tea")]
    cells[1] += xml_cell(value, "Number", StyleID="s")
    return excel_xml("".join(f"<Row>{row}</Row>" for row in cells), style)


@pytest.mark.parametrize("make", [xls_file, xlsb_file, xml_workbook])
@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (4200.5, '"$"#,##0.00', "$4,200.50"),
        (73, "00000", "00073"),
        (-12, "0;[Red]0", "-12"),
        (45352, "dd/mm/yy", "2024-03-01"),
        (12, "General", "12"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(make, value, code, shown):
    data = make([["Item", "Value"], ["Tea", (value, code)]])
    assert lines(data, "menu.xls") == ["Menu", f"Item: Tea | Value: {shown}"]


@pytest.mark.parametrize("name", ["menu.xls", "menu.xlsx"])
def test_a_legacy_workbook_gives_its_values_sheet_by_sheet(name):
    assert lines(LEGACY_WORKBOOK, name) == [
        "Menu",
        "Code: 007 | Item: Thé | Price: 12 | Since: 2024-03-01 00:00 | Hot: TRUE",
        "Code: 012 | Item: Квас | Price: 0.3 | Since: 2024-03-01 14:30 | Hot: FALSE",
        "Staff",
        "Three cooks",
    ]


def test_a_legacy_workbook_that_was_cut_short_is_corrupt():
    assert refusal(LEGACY_WORKBOOK[:-300], "menu.xls").code == "corrupt"


def with_looping_sectors():
    """A small workbook, whose last sector points to itself."""
    data = bytearray(compound_file({"Workbook": xls_book([["Tea"]])[0].get_biff_data()}))
    table = 512 + 512 * struct.unpack_from("<I", data, 76)[0]
    root = data.index("Root Entry".encode("utf-16-le"))
    (sector,) = struct.unpack_from("<i", data, root + 116)
    while (following := struct.unpack_from("<i", data, table + 4 * sector)[0]) >= 0:
        sector = following
    struct.pack_into("<i", data, table + 4 * sector, sector)
    return data, root


def test_a_chain_of_sectors_that_loops_is_followed_no_further_than_the_file_is_long():
    data, root = with_looping_sectors()
    assert lines(bytes(data)) == ["Menu", "Tea"]
    struct.pack_into("<I", data, root + 120, 2**31)
    assert "larger than the file" in str(refusal(bytes(data)))


def test_a_merged_cell_of_a_binary_workbook_labels_each_of_its_rows():
    book, sheet = xls_book(MERGED)
    sheet.merged_ranges.append((1, 2, 0, 0))
    assert lines(saved(book)) == lines(xlsb_file(MERGED, merged=[(1, 2, 0, 0)])) == MERGED_LINES


def test_a_legacy_cell_may_be_struck_out_or_raised_and_a_hidden_row_is_read():
    book, sheet = xls_book([["Part", "Cycles", "Old"], ["Hinge"]])
    sheet.write_rich_text(1, 1, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.write(1, 2, 500, xlwt.easyxf("font: struck_out on"))
    sheet.write(2, 0, "Latch")
    sheet.write(2, 1, 40)
    sheet.write(2, 2, 30)
    sheet.row(2).hidden = True
    assert lines(saved(book))[1:] == [
        "Part: Hinge | Cycles: 10⁶",
        "Part: Latch | Cycles: 40 | Old: 30",
    ]


def test_excel_xml_places_cells_by_their_index_and_span():
    rows = [
        "".join(map(xml_cell, MERGED[0])),
        xml_cell("Attic", MergeDown=1) + xml_cell("Studio") + xml_cell(7, "Number"),
        xml_cell("Lounge", Index=2) + xml_cell(16, "Number"),
    ]
    assert lines(excel_xml("".join(f"<Row>{row}</Row>" for row in rows)), "a.xml") == MERGED_LINES


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (xml_cell("2024-03-01T00:00:00.000", "DateTime"), "2024-03-01"),
        (xml_cell("1899-12-31T14:30:00.000", "DateTime", StyleID="time"), "14:30"),
        (xml_cell("1", "Boolean"), "TRUE"),
        (xml_cell("10<Sup>6</Sup><S> or so</S>"), "10⁶"),
        (xml_cell("Salt & Vane &amp; <![CDATA[R&D]]>"), "Salt & Vane & R&D"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_cell_of_excel_xml_reads_as_it_is_shown(cell, shown, encoding):
    style = '<Style ss:ID="time"><NumberFormat ss:Format="Short Time"/></Style>'
    assert lines(excel_xml(f"<Row>{cell}</Row>", style).encode(encoding), "a.xls")[1:] == [shown]


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (open_cell("12,5 %", office_value=0.125), "12,5 %"),
        (open_cell(office_value=12), "12"),
        (open_cell("###", office_value=0.25, office_value_type="percentage"), "25%"),
        (open_cell("12", office_value=-12), "-12"),
        (open_cell("(12)", office_value=-12), "(12)"),
        (open_cell("01/03/24", office_date_value="2024-03-01"), "2024-03-01"),
        (
            open_cell("1.3. 9:05:10", office_date_value="2024-03-01T09:05:09.999"),
            "2024-03-01 09:05:10",
        ),
    ],
)
def test_an_open_document_cell_reads_as_it_is_shown(cell, shown, flat):
    data = open_document("spreadsheet", open_table([["Item", "Value"], ["Tea", cell]]), flat=flat)
    assert lines(data) == ["Menu", f"Item: Tea | Value: {shown}"]


def test_an_open_document_sheet_counts_merged_and_repeated_cells():
    rest = open_cell(table_number_columns_repeated=16_000)
    rows = [
        [*MERGED[0], rest],
        [open_cell("Attic", table_number_rows_spanned=2), "Studio", "7", rest],
        ["<table:covered-table-cell/>", "Lounge", "16", rest],
    ]
    data = open_document("spreadsheet", open_table(rows) + open_table([["Cooks"]], "Staff"))
    assert lines(data) == [*MERGED_LINES, "Staff", "Cooks"]


def test_comments_and_text_boxes_follow_an_open_document_sheet():
    box = "<table:shapes><draw:frame><text:p>Draft</text:p></draw:frame></table:shapes>"
    comment = "<office:annotation><text:p>Green?</text:p></office:annotation>"
    table = open_table([[open_cell("Tea").replace("<text:p>", f"{comment}<text:p>")]])
    table = table.replace("<table:table-row", f"{box}<table:table-row")
    assert lines(open_document("spreadsheet", table)) == ["Menu", "Tea", "Draft", "Comment: Green?"]


def test_a_legacy_workbook_whose_styles_are_damaged_gives_bare_values_and_a_warning():
    data = xls_file([["Item", "Tax"], ["Tea", (0.2, "0%")]])
    font = b"\x31\0\x15\0"  # The kind and the length of a record.
    name_length = data.index(font) + 18
    found = read(data[:name_length] + b"\xff\x01" + data[name_length + 2 :])
    assert found.text == "Menu\n\nItem: Tea | Tax: 0.2"
    assert "number formats could not be read" in found.warnings[0]


def test_a_cell_repeated_over_a_whole_sheet_is_refused():
    table = open_table([[open_cell("1", table_number_columns_repeated=16_000)]])
    table = table.replace(
        "<table:table-row", '<table:table-row table:number-rows-repeated="999999"'
    )
    assert refusal(open_document("spreadsheet", table)).code == "too_large"


@pytest.mark.parametrize(
    "data",
    [
        open_document("spreadsheet", open_table([["Sum", open_cell(table_formula="of:=1+1")]])),
        excel_xml(f'<Row>{xml_cell("Sum")}<Cell ss:Formula="=1+1"/></Row>'),
    ],
    ids=["ods", "xml"],
)
def test_a_formula_with_no_saved_result_is_reported(data):
    found = read(data)
    assert found.text == "Menu\n\nSum"
    assert "no saved result" in found.warnings[0]
