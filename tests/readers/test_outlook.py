"""Messages that Outlook saved as .msg."""

import struct

import compressed_rtf
import pytest
from aspose.email_foss.msg import MapiMessage

from tests.readers.files import lines, paragraph, place_of, read, word_file
from tests.readers.legacy_files import compound_file

BINARY, RICH_BODY = 0x0102, 0x1009


def test_a_message_gives_its_subject_recipients_and_body():
    message = MapiMessage.create("Entrée", "Квас at nine.")
    message.add_recipient("edda@example.org", display_name="Edda Voll")
    message.add_recipient("desk@example.org", recipient_type=2)
    assert lines(message.to_bytes(), "note.msg") == [
        "Entrée",
        "To: Edda Voll <edda@example.org>",
        "Cc: desk@example.org",
        "Квас at nine.",
    ]


def test_attachments_and_forwarded_messages_are_read_under_their_names():
    first = MapiMessage.create("Quote", "See the file.")
    first.add_attachment("quote.docx", word_file(paragraph("It costs 3,870.")))
    message = MapiMessage.create("Fwd", "See below.")
    message.add_embedded_message_attachment(first, filename="Quote.msg")
    found = read(message.to_bytes())
    assert place_of(found, "3,870") == (None, "Fwd > Quote.msg > Quote > quote.docx")


def test_the_html_body_is_preferred_and_its_logo_is_no_attachment():
    message = MapiMessage.create("Terms", "In sixty ten days.")
    message.body_html = '<p>In <s>sixty </s>ten days.<img src="cid:logo">'
    message.add_attachment("logo.png", b"\x89PNG\0", content_id="logo")
    found = read(message.to_bytes())
    assert (found.text, found.warnings) == ("Terms\n\nIn ten days.", [])


@pytest.mark.parametrize(
    "rich",
    [
        rb"{\rtf1\ansi\ansicpg1251 \'ca\'e2\'e0\'f1 10{\super 6} \u8364?\par}",
        rb"{\rtf1\ansi\ansicpg1251\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}"
        rb"\htmlrtf {\b only RTF}\htmlrtf0 \'ca\'e2\'e0\'f1 10{\*\htmltag84 <sup>}6"
        rb"{\*\htmltag92 </sup>} \u8364?}",
    ],
    ids=["rich text", "html inside"],
)
def test_a_body_kept_as_rich_text_is_read(rich):
    message = MapiMessage.create("Note")
    message.set_property(RICH_BODY, BINARY, compressed_rtf.compress(rich))
    assert lines(message.to_bytes()) == ["Note", "Квас 10⁶ €"]


def test_a_message_that_is_not_unicode_is_read_in_its_code_page():
    code_page = struct.pack("<HH4xQ", 3, 0x3FFD, 1251)
    streams = {
        "__properties_version1.0": bytes(32) + code_page,
        "__substg1.0_1000001E": "Квас".encode("cp1251"),
    }
    assert lines(compound_file(streams)) == ["Квас"]
