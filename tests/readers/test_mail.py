"""E-mail, and web pages that a browser saved as one file."""

import codecs
from email.message import EmailMessage

import pytest

from tests.readers.files import lines, place_of, read

FRENCH = "Le café ouvre à 9 h.\nL’entrée coûte 15 €."


def letter(text):
    message = EmailMessage()
    message["Subject"], message["From"] = "Entrée", "desk@example.org"
    message.set_content(text, cte="base64")
    return message


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_an_email_is_decoded_and_names_its_unread_attachments(mark):
    message = letter(FRENCH)
    message.add_attachment(b"\0\1", "application", "pdf", filename="menu.pdf")
    message.add_attachment("Attached text.", filename="notes.txt")
    message.add_attachment(letter("Forwarded."))
    found = read(mark + message.as_bytes(), "note.eml")
    assert found.text == f"Entrée\n\nFrom: desk@example.org\n\n{FRENCH}"
    assert "menu.pdf, notes.txt, message/rfc822" in found.warnings[0]


def test_a_body_in_several_forms_is_read_once():
    message = letter("Plain.")
    message.add_alternative("<p>Rich.", subtype="html")
    message.add_alternative("BEGIN:VCALENDAR", subtype="calendar")
    assert lines(message.as_bytes(), "note.eml")[2:] == ["Rich."]


def test_a_body_goes_on_after_a_file_in_its_middle():
    message = letter("Before.")
    message.add_attachment(b"\0", "application", "pdf", filename="a.pdf", disposition="inline")
    message.add_attachment("After.", disposition="inline")
    assert lines(message.as_bytes(), "note.eml")[2:] == ["Before.", "After."]


@pytest.mark.parametrize("name", ["menu.mht", "menu.mhtml", "menu.doc"])
@pytest.mark.parametrize("encoding", ["quoted-printable", "binary"])
def test_a_saved_page_gives_its_text_and_not_its_pictures_or_styles(name, encoding):
    page = EmailMessage()
    page.set_content("<h1>Menu</h1><p>Café au lait".encode(), "text", "html", cte=encoding)
    page.add_related(bytes(range(256)) * 4, "image", "png", cte=encoding)
    page.add_related("p { color: red }", subtype="css")
    found = read(page.as_bytes(), name)
    assert (found.text, found.warnings) == ("Menu\n\nCafé au lait", [])
    assert place_of(found, "Café") == (None, "Menu")
