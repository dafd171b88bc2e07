import pypdfium2 as pdfium
import pytest

from citeloop.readers import extract
from tests.readers.files import (
    DEFAULTS,
    SCAN,
    lines,
    pdf_file,
    place_of,
    read,
    refusal,
    saved,
    show,
)
from tests.readers.pdf.pages import column

BODY = "The ferry leaves the quay at nine in the morning, and it takes about an hour to cross."


def test_text_keeps_its_page_and_a_blank_page_is_no_fault():
    found = read(pdf_file(show("First."), "", show("Third.")))
    assert (found.pages, found.warnings) == (3, [])
    assert place_of(found, "Third") == (3, None)


def test_progress_is_reported_page_by_page():
    seen = []
    extract(pdf_file(show("a"), show("b")), "a.pdf", DEFAULTS, lambda *page: seen.append(page))
    assert seen == [(1, 2), (2, 2)]


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 792 0 cm "])
def test_wrapped_lines_are_joined_and_paragraphs_are_parted(turn):
    page = column("The ferry leaves the quay at nine in", "the morning.", y=500) + show(
        "Next.", y=450
    )
    text = read(pdf_file(turn + page)).text
    assert text == "The ferry leaves the quay at nine in the morning.\n\nNext."


def test_short_lines_stay_lines():
    assert lines(pdf_file(column("apples 3", "pears 4"))) == ["apples 3", "pears 4"]


def test_a_hyphen_at_the_end_of_a_line_stays_only_in_a_code():
    page = column("An over-", "haul under form PX-", "B is due.")
    assert read(pdf_file(page)).text == "An overhaul under form PX-B is due."


def test_larger_and_bold_lines_are_headings():
    page = show("Timetable", y=740, size=18) + show("Mornings", y=714, font="Bold") + show(BODY)
    assert place_of(read(pdf_file(page)), "ferry") == (1, "Timetable > Mornings")


def test_an_outline_says_which_lines_are_headings():
    outline = "/Outlines <</First <</Title (Fares) /Dest [3 0 R /Fit]>>>>"
    data = pdf_file(show("Advert", y=750, size=20) + column("2 Fares", BODY), catalog=outline)
    assert place_of(read(data), "ferry") == (1, "2 Fares")


def test_a_damaged_title_in_the_outline_costs_no_text():
    outline = "/Outlines <</First <</Title <FEFF0041D83D> /Dest [3 0 R /Fit]>>>>"
    assert read(pdf_file(show(BODY), catalog=outline)).text == BODY


def test_a_table_row_keeps_its_column_names():
    rows = [["Route", "Minutes", "Fare"], ["R1", "25", "18"], ["R2", "", "32"]]
    page = "".join(
        show(cell, x=72 + 100 * c, y=700 - 16 * r)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
    )
    assert lines(pdf_file(page)) == ["Route: R1 | Minutes: 25 | Fare: 18", "Route: R2 | Fare: 32"]


def test_form_fields_and_comments_are_read():
    field = "<</Subtype /Widget /FT /Tx /T (Port) /V (Ombrey) /Rect [0 0 9 9]>>"
    note = "<</Subtype /Text /Contents (Check this) /Rect [0 0 9 9]>>"
    data = pdf_file(show("Form."), page=f"/Annots [{note} {field}]")
    assert lines(data) == ["Form.", "Comment: Check this", "Port: Ombrey"]


def test_scanned_pages_among_others_are_named_even_under_a_stamp():
    pages = [show(BODY), SCAN + show("Page 2"), show("End."), *[SCAN] * 4]
    [warning] = read(pdf_file(*pages), ocr=False).warnings
    assert "scanned pages 2, 4-7" in warning


def test_a_scan_is_skipped_with_the_remedy():
    error = refusal(pdf_file(SCAN, SCAN), ocr=False)
    assert (error.code, "OCR" in str(error)) == ("no_text", True)


def test_a_password_is_the_reason():
    lock = f"/Encrypt <</Filter /Standard /V 1 /R 2 /P -1 /O ({'o' * 32}) /U ({'u' * 32})>>"
    assert refusal(pdf_file(show("x"), trailer=f"{lock} /ID [(a) (a)]")).code == "encrypted"


def test_an_illustration_with_words_beside_it_is_no_scan():
    page = SCAN.replace("612 0 0 792", "500 0 0 400") + show("Trips by month:")
    assert read(pdf_file(page), ocr=False).warnings == []


def test_a_scan_under_a_long_stamp_is_still_a_scan():
    page = SCAN + column(*[BODY] * 4, y=780)
    assert "scanned page 1" in read(pdf_file(page), ocr=False).warnings[0]


def test_a_portfolio_s_files_are_read_under_their_names():
    document = pdfium.PdfDocument(pdf_file(show("Open this in a viewer.")))
    document.new_attachment("minutes.pdf").set_data(pdf_file(show("The repair is approved.")))
    found = read(saved(document))
    assert place_of(found, "repair")[1] == "minutes.pdf > page 1"
