"""E-mail, and web pages that a browser saved as one file."""

import base64
import codecs
from email.message import EmailMessage

import pytest

from citeloop.readers.inner_files import MAX_DEPTH
from tests.readers.files import lines, pdf_file, place_of, read, refusal, show

FRENCH = "Le café ouvre à 9 h.\nL’entrée coûte 15 €."


def letter(text):
    message = EmailMessage()
    message["Subject"], message["From"] = "Entrée", "desk@example.org"
    message.set_content(text, cte="base64")
    return message


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_an_email_is_decoded(mark):
    found = read(mark + letter(FRENCH).as_bytes(), "note.eml")
    assert found.text == f"Entrée\n\nFrom: desk@example.org\n\n{FRENCH}"


def test_windows_characters_survive_a_label_of_latin_1():
    data = b"Content-Type: text/plain; charset=iso-8859-1\n\n15 \x80"
    assert lines(data, "note.eml") == ["15 €"]


def test_an_attachment_is_read_under_its_name_and_a_bad_one_fails_alone():
    message = letter("See the files.")
    message.add_attachment(b"%PDF-1.4 and no more", "application", "pdf", filename="bad.pdf")
    message.add_attachment(pdf_file(show("Tea is 4.")), "application", "pdf", filename="menü.pdf")
    found = read(message.as_bytes(), "note.eml")
    assert place_of(found, "Tea is 4") == (None, "Entrée > menü.pdf > page 1")
    assert found.warnings[0].startswith("bad.pdf: It is corrupt")


def test_an_attached_text_is_read_in_the_encoding_that_its_header_names():
    message = letter("See the file.")
    message.add_attachment(
        "Item,Price\nKvas ж,4", subtype="csv", charset="koi8-r", filename="a.csv"
    )
    assert lines(message.as_bytes(), "note.eml")[-1] == "Item: Kvas ж | Price: 4"


def test_a_document_filed_among_the_pictures_of_the_body_is_read():
    message = EmailMessage()
    message.set_content("<p>See the file.", subtype="html")
    message.add_related(b"\x89PNG\0", "image", "png", filename="logo.png")
    message.add_related(pdf_file(show("Tea is 4.")), "application", "pdf", filename="menu.pdf")
    assert lines(message.as_bytes(), "note.eml") == ["See the file.", "menu.pdf", "Tea is 4."]


def test_a_forwarded_message_is_read_with_its_own_attachments():
    first = letter("The lift is out.")
    first.add_attachment("Until Friday.", filename="dates.txt")
    message = EmailMessage()
    message["Subject"] = "Fwd"
    message.add_attachment(first)
    found = read(message.as_bytes(), "note.eml")
    assert place_of(found, "Friday") == (None, "Fwd > attached message > Entrée > dates.txt")


def test_a_forwarded_message_may_be_encoded_though_the_standard_forbids_it():
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    data = head + base64.encodebytes(letter("The lift is out.").as_bytes())
    assert lines(data, "note.eml")[-1] == "The lift is out."


def test_forwarding_counts_against_the_limit_on_depth():
    data = b"Content-Type: message/rfc822\n\n" * (MAX_DEPTH + 1) + b"Subject: Deep\n\nText."
    assert "nested over" in str(refusal(data, "note.eml"))


def test_a_bounce_gives_its_report():
    data = b"Content-Type: message/delivery-status\n\nAction: failed\n\nStatus: 5.1.1\n"
    assert lines(data, "bounce.eml") == ["Action: failed", "Status: 5.1.1"]


def test_an_encrypted_body_is_reported():
    data = b"Subject: Pay\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIIB"
    assert "encrypted" in read(data, "note.eml").warnings[0]


@pytest.mark.parametrize("name", ["Inbox", "all.mbox"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mailbox_is_split_only_where_a_message_starts(name, line_end):
    start = "From desk@example.org Tue Mar  4 09:12:00 2025\n"
    first = f"{start}Subject: Alarm\n\n>From Monday.\n\nFrom the desk of Edda\nNote: new code\n\n"
    found = read(f"{first}From - \n{letter(FRENCH)}".replace("\n", line_end), name)
    assert "\nFrom Monday." in found.text
    assert place_of(found, "new code") == (None, "message 1 > Alarm")
    assert place_of(found, "15 €") == (None, "message 2 > Entrée")


def test_a_body_in_several_forms_is_read_once():
    message = letter("Plain.")
    message.add_alternative("<p>Rich.", subtype="html")
    message.add_alternative("BEGIN:VCALENDAR", subtype="calendar")
    assert lines(message.as_bytes(), "note.eml")[2:] == ["Rich."]


def test_a_body_goes_on_after_a_file_in_its_middle():
    message = letter("Before.")
    message.add_attachment(b"\0", "application", "pdf", filename="a.pdf", disposition="inline")
    message.add_attachment("After.", disposition="inline")
    assert lines(message.as_bytes(), "note.eml")[2:4] == ["Before.", "After."]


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
