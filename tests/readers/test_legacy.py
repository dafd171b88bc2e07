"""Word and PowerPoint 97-2003, and Rich Text."""

import struct

import pytest

from tests.readers.files import lines, place_of, read, refusal
from tests.readers.legacy_files import (
    DELETED,
    HIDDEN,
    RAISED,
    STRUCK,
    doc_file,
    ppt_file,
    text_box,
)


@pytest.mark.parametrize("name", ["a.doc", "a.docx", "a"])
def test_an_old_word_file_is_read_whatever_its_name(name):
    found = read(doc_file("Квас costs 4 €."), name)
    assert (found.text, found.warnings) == ("Квас costs 4 €.", [])


def test_raised_digits_of_an_old_word_file_stay_raised():
    assert lines(doc_file("10", ("6", RAISED), " cycles")) == ["10⁶ cycles"]


@pytest.mark.parametrize("removed", [STRUCK, DELETED, HIDDEN])
def test_words_removed_from_an_old_word_file_are_left_out(removed):
    assert lines(doc_file("In ", ("sixty ", removed), "twenty days")) == ["In twenty days"]


def test_an_old_word_file_with_a_damaged_table_gives_its_text_and_a_warning():
    data = bytearray(doc_file("Still here."))
    struct.pack_into("<2I", data, data.index(b"\xec\xa5") + 154 + 8 * 13, 9999, 7)
    found = read(bytes(data))
    assert found.text == "Still here."
    assert "layout could not be read" in found.warnings[0]


@pytest.mark.parametrize(
    "data", [doc_file("Secret.", flags=0x100), ppt_file([], token=0xF3D1C4DF)], ids=["doc", "ppt"]
)
def test_an_encrypted_file_is_skipped(data):
    assert refusal(data).code == "encrypted"


def test_each_old_slide_is_a_page_under_its_title():
    first = [text_box("Dredge in May", top=900), text_box("Harbour", title=True)]
    found = read(ppt_file(first, [text_box("Rated for 106", raised=1)]))
    assert (found.text, found.warnings) == ("Harbour\n\nDredge in May\n\nRated for 10⁶", [])
    assert place_of(found, "Dredge") == (1, "Harbour")
    assert place_of(found, "Rated") == (2, None)


def test_boxes_that_touch_on_an_old_slide_are_a_table():
    boxes = [text_box(name, 1000 * n) for n, name in enumerate(["Coast", "Depot", "Vans"])]
    boxes += [text_box("North", 0, 200, height=400), text_box("Dun", 1000, 200)]
    boxes += [text_box("9", 2001, 200), text_box("Elgar", 1000, 401), text_box("22", 2001, 401)]
    assert lines(ppt_file(boxes)) == [
        "Coast: North | Depot: Dun | Vans: 9",
        "Coast: North | Depot: Elgar | Vans: 22",
    ]


def test_boxes_that_only_line_up_are_no_table():
    boxes = [text_box(f"Step {x}{y}", 1100 * x, 300 * y) for y in (0, 1) for x in (0, 1)]
    assert lines(ppt_file(boxes)) == ["Step 00", "Step 10", "Step 01", "Step 11"]


def rtf(body):
    return rf"{{\rtf1\ansi\ansicpg1251 {body}\par}}".encode("latin-1")


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"\'ca\'e2\'e0\'f1 \u8364?", "Квас €"),
        (r"10{\super 6} cycles", "10⁶ cycles"),
        (r"10\super 6\nosupersub  or 12", "10⁶ or 12"),
        (r"Form {\i 27} and \b\i 28\i0\b0", "Form 27 and 28"),
        (r"In {\strike sixty }twenty", "In twenty"),
        (r"In {\deleted\revauthdel1 sixty }twenty", "In twenty"),
        (r"In \v sixty \v0 twenty", "In twenty"),
        (r"C:\\i\\super", r"C:\i\super"),
        (r"A{\pict\bin4 \i }} B", "A B"),
    ],
)
def test_rich_text_reads_as_it_is_shown(body, shown):
    assert lines(rtf(body), "a.doc") == [shown]


def test_rich_text_keeps_its_header_and_its_footnotes_out_of_the_sentence():
    body = r"{\header\pard Orlo Mills\par}\pard Fee 75{\super\chftn}{\footnote Net.} a day."
    assert lines(rtf(body)) == ["Orlo Mills", "Fee 75 a day.", "Footnote: Net."]


def test_a_table_in_rich_text_names_its_columns():
    row = r"\trowd\cellx1000\cellx2000\pard\intbl {}\cell {}\cell\row "
    body = row.format("Item", "Price") + row.format("Tea", 4) + r"\pard"
    assert lines(rtf(body)) == ["Item: Tea | Price: 4"]


def test_rich_text_that_was_cut_short_says_so():
    assert "cut short" in read(rtf(r"One.\par Two and three")[:-12]).warnings[0]
