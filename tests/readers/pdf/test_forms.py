"""A form's values stand by their labels, as the page shows them."""

from tests.readers.files import lines, pdf_file, show
from tests.readers.pdf.pages import row


def field(entries, x=200, y=700, width=90):
    return f"<</Subtype /Widget /T (F{x}{y}) {entries} /Rect [{x} {y - 4} {x + width} {y + 12}]>>"


def typed(value, **place):
    return field(f"/FT /Tx /V ({value})", **place)


def form(page, *fields):
    listed = " ".join(fields)
    return pdf_file(page, catalog=f"/AcroForm <</Fields [{listed}]>>", page=f"/Annots [{listed}]")


def test_a_value_follows_the_label_beside_it():
    page = show("Master: ______________________________") + show("Home port", y=670)
    data = form(page, typed("Ombrey", y=670), typed("Edda Voll"))
    assert lines(data) == ["Master: Edda Voll", "Home port: Ombrey"]


def test_a_value_follows_the_label_above_it():
    assert lines(form(show("Cargo", y=716), typed("Salt", x=72))) == ["Cargo: Salt"]


def test_a_box_shows_whether_it_is_ticked():
    on, off = (field(f"/FT /Btn /AS /{s}", 72, y, 12) for s, y in (("Yes", 700), ("Off", 680)))
    page = show("Cabin", x=90) + show("Car deck", x=90, y=680)
    assert lines(form(page, on, off)) == ["☒ Cabin", "☐ Car deck"]


def test_a_choice_reads_as_its_wording_and_not_its_code():
    choice = field("/FT /Ch /Ff 131072 /Opt [[(1) (Day)] [(2) (Night)]] /V (2)")
    assert lines(form(show("Sailing"), choice)) == ["Sailing: Night"]


def test_fields_in_rows_and_columns_are_a_table():
    page = row(["", "Out", "Back"], 720, xs=(0, 200, 300)) + show("Adults") + show("Dogs", y=680)
    places = [(x, y) for y in (700, 680) for x in (200, 300)]
    data = form(page, *(typed(n, x=x, y=y) for n, (x, y) in enumerate(places, start=1)))
    assert lines(data) == ["Adults | Out: 1 | Back: 2", "Dogs | Out: 3 | Back: 4"]


def test_hidden_fields_and_passwords_are_left_out():
    secrets = field("/FT /Tx /V (a) /F 2"), field("/FT /Tx /V (b) /Ff 8192", y=600)
    assert lines(form(show("Form."), *secrets)) == ["Form."]
