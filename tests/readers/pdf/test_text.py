"""Text that means what the page shows."""

import pytest

from tests.readers.files import lines, pdf_file, read, refusal, show
from tests.readers.pdf.pages import column, rule, with_font, with_map


def raised(before, mark, after, size=7):
    return (
        f"BT /Plain 11 Tf 72 700 Td ({before}) Tj /Plain {size} Tf 4 Ts ({mark}) Tj "
        f"/Plain 11 Tf 0 Ts ({after}) Tj ET"
    )


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (raised("Rated for 10", "6", " cycles."), "Rated for 10⁶ cycles."),
        (raised("It seats 75", "2", "."), "It seats 75²."),
        (raised("A leak of 10", "-3", " litres."), "A leak of 10⁻³ litres."),
        (raised("It seats 75", "2", " people.", size=11), "It seats 75² people."),
        (raised("On the 2", "nd", " floor."), "On the 2nd floor."),
    ],
)
def test_a_raised_figure_stays_apart_from_its_neighbour(page, text):
    assert read(pdf_file(page)).text == text


@pytest.mark.parametrize(
    ("start", "rest", "word"),
    [
        ("reim-", "bursement", "reimbursement"),
        ("part-", "time", "part-time"),
        ("over-", "haul", "overhaul"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("12-", "month", "12-month"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("Versiche-", "rung", "Versicherung"),
    ],
)
def test_only_a_hyphen_that_broke_a_word_is_dropped(start, rest, word):
    page = column(f"The ferry company asks about {start}", f"{rest} again.")
    assert f"about {word} again" in read(pdf_file(page)).text


def test_the_document_s_own_spelling_settles_a_hyphen():
    page = column("A follow-up is free, and so is a second follow-", "up within the year.")
    assert read(pdf_file(page)).text.count("follow-up") == 2


def test_a_soft_hyphen_that_is_drawn_is_a_minus():
    assert read(with_map(show("Low: a4"), ["\xad"])).text == "Low: -4"


FEE = show("The fee is") + show("40", x=124) + show("55 crowns.", x=139)


@pytest.mark.parametrize("stroke", [rule(124, 703, 136, 703), "124 702.7 12 0.6 re f"])
def test_struck_out_words_are_left_out(stroke):
    assert read(pdf_file(FEE + stroke)).text == "The fee is 55 crowns."


def test_words_under_a_strike_out_annotation_are_left_out():
    quad = "/QuadPoints [124 709 136 709 124 698 136 698] /Rect [124 698 136 709]"
    data = pdf_file(FEE, page=f"/Annots [<</Subtype /StrikeOut {quad}>>]")
    assert read(data).text == "The fee is 55 crowns."


@pytest.mark.parametrize("stroke", [rule(124, 698.5, 136, 698.5), rule(20, 703, 590, 703)])
def test_an_underline_or_a_line_of_a_drawing_strikes_nothing(stroke):
    assert read(pdf_file(FEE + stroke)).text == "The fee is 40 55 crowns."


def test_text_that_is_drawn_twice_for_weight_is_read_once():
    page = show("Danger") + show("x", y=600) * 6 + show("Danger", x=72.4)
    assert lines(pdf_file(page))[0] == "Danger"


def test_a_drop_capital_begins_its_word():
    page = show("T", y=672, size=44) + column(
        "he ferry leaves the quay at", "nine in the", "morning.", x=100
    )
    assert read(pdf_file(page)).text.startswith("The ferry leaves")


def test_an_arabic_ligature_keeps_its_letters_in_order():
    assert read(with_map(show("cba"), ["س", "لا", "م"])).text == "سلام"


def test_a_number_in_a_line_from_the_right_keeps_its_digits_in_order():
    assert read(with_map(show("dc 27 ba"), list("ימרק"))).text == "ימ 27 רק"


@pytest.mark.parametrize("letters", ["कमल", "คนด"])
def test_indic_and_thai_pages_are_named_with_the_cause(letters):
    [warning] = read(with_map(show("abc"), list(letters))).warnings
    assert "on page 1" in warning
    assert "Indic and Thai" in warning


def test_a_map_that_gives_impossible_arabic_is_named():
    [warning] = read(with_map(show("baaab baaab baaab"), list("وم"))).warnings
    assert "wrong letters on page 1" in warning


def test_a_font_with_no_map_is_the_reason_when_ocr_is_off():
    data = with_map(show("abcabc cabcab"), list("\ue001\ue002\ue003"))
    assert "no character map" in str(refusal(data, ocr=False))


def test_a_single_unknown_sign_is_marked_and_its_page_named():
    found = read(with_map(show("Hours: 9 a 5 in July"), ["\ue001"]))
    assert found.text == "Hours: 9 \ufffd 5 in July"
    assert "page 1" in found.warnings[0]


def test_an_unmapped_minus_is_known_by_its_shape():
    encoding = "/BaseFont /Helvetica /Encoding <</Differences [97 /endash]>> /ToUnicode 6 0 R"
    cmap = "begincmap 1 beginbfchar <61> <e001> endbfchar endcmap"
    assert read(with_font(pdf_file(show("Low: a4"), cmap), encoding)).text == "Low: −4"
