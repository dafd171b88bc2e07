"""Which reader a file gets, and the reason when it gets none."""

import gzip
import io
import random
import re
import struct
import tarfile
import tracemalloc

import pytest

from citeloop.readers.errors import SKIP_CODES
from tests.readers.files import (
    paragraph,
    pdf_file,
    read,
    refusal,
    show,
    word_file,
    zipped,
)
from tests.readers.legacy_files import compound_file

WORD = word_file(paragraph("Hello there."))
NOISE = random.Random(0).randbytes(4000)
MEGABYTE = 1024 * 1024


def tar_file():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo("note.txt")
        member.size = 100_000
        archive.addfile(member, io.BytesIO(b"word " * 20_000))
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["a.DOCX", "a.pdf", "a.doc", "a.txt", "a.xls", "a"])
@pytest.mark.parametrize(
    "data",
    [WORD, pdf_file(show("Hello there.")), b"<!DOCTYPE html><p>Hello <b>there</b>."],
    ids=["word", "pdf", "html"],
)
def test_the_content_counts_and_not_the_extension(data, name):
    assert read(data, name).text == "Hello there."


@pytest.mark.parametrize(
    ("data", "what", "remedy"),
    [
        (gzip.compress(b"A note."), "gzip", "Unpack"),
        (tar_file(), "a tar archive", "Unpack"),
        (b"7z\xbc\xaf\x27\x1c" + NOISE, "7-Zip", "Unpack"),
        (b"!BDN" + NOISE, "Outlook data file", ".msg or .mbox"),
        (b"\0\0\0\x18ftypheic" + NOISE, "HEIC", "PNG or JPEG"),
        (b"\0\0\0\x18ftypmp42" + NOISE, "video", "transcript"),
        (b"SQLite format 3\0" + NOISE, "SQLite", "CSV"),
        (b"%!PS-Adobe-3.0\nshowpage", "PostScript", "PDF"),
        (b'<?xml version="1.0"?>\n<svg width="1"/>', "SVG", "PNG"),
        (b'<?mso-application?><w:wordDocument xmlns:w="w"/>', "one XML file", ".docx"),
        (zipped({"Index/Document.iwa": "x", "preview.txt": "x"}), "Pages", "Export"),
        (zipped({"visio/document.xml": "<VisioDocument/>"}), "Visio", "PDF"),
        (zipped({"mimetype": "application/hwp+zip"}), "application/hwp+zip", "PDF"),
        (compound_file({"VisioDocument": b"x"}), "Visio", "PDF"),
        (compound_file({"WordDocument": b"\xdc\xa5\x68\0"}), "Word 95", ".docx"),
        (compound_file({"Other": b"x"}), "unknown program", "PDF"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_format_that_is_not_read_is_named_with_what_to_do(data, what, remedy):
    error = refusal(data, "file.bin")
    assert error.code == "unsupported_format"
    assert re.search(f"{re.escape(what)}.*unsupported.*{remedy}", str(error))


@pytest.mark.parametrize("name", ["~$lease.docx", "uploads/2024/~$Budget.XLSM"])
def test_a_lock_file_of_office_is_named_as_one(name):
    user = "Ada Voss"
    data = f"\x08{user:53}".encode() + f"\x08{user:53}".encode("utf-16-le")
    assert re.search("lock file.*the document itself", str(refusal(data, name)))


def test_a_note_with_the_name_of_a_lock_file_is_a_note():
    assert read("About $40.", "~$prices.txt").text == "About $40."


@pytest.mark.parametrize(
    "note", ["MZ is a place.", "ID3 tags name a song.", "From now on:\nTo: all"]
)
def test_a_note_that_starts_like_another_format_is_a_note(note):
    assert read(note).text == note


def test_text_that_claims_to_be_a_document_is_read_with_a_warning():
    assert "not a real .docx" in read("Only text.", "a.docx").warnings[0]


def test_a_note_that_quotes_a_signature_is_still_a_note():
    assert read("A PDF starts with %PDF-1.4.").text == "A PDF starts with %PDF-1.4."


@pytest.mark.parametrize(
    ("name", "data", "code", "reason"),
    [
        ("a.docx", b"", "empty", "empty"),
        ("a.txt", b"\xef\xbb\xbf \r\n", "empty", "empty"),
        ("a.txt", b"\xff\xfe", "empty", "empty"),
        ("a.docx", word_file(""), "no_text", "no text"),
        ("a.docx", compound_file({"EncryptedPackage": b"x"}), "encrypted", "password"),
        ("a.bin", NOISE, "unsupported_format", "binary"),
        ("a.bin", bytes(range(256)), "unsupported_format", "binary"),
        ("a.bin", struct.pack("<500i", *range(500)), "unsupported_format", "binary"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_file_with_nothing_for_us_is_skipped_with_its_reason(name, data, code, reason):
    error = refusal(data, name)
    assert error.code == code
    assert code in SKIP_CODES
    assert reason in str(error)


@pytest.mark.parametrize(
    "data",
    [WORD[:200], NOISE, bytes(4000), word_file("<w:p>"), b"%PDF-1.7\nand no more"],
    ids=["cut short", "noise", "zeros", "bad XML", "bad PDF"],
)
def test_a_damaged_document_fails(data):
    assert refusal(data, "a.docx").code == "corrupt"
    assert "corrupt" not in SKIP_CODES


def test_the_limit_on_file_size_names_its_setting():
    text = "word " * 300_000
    assert read(text, max_file_mb=2).text
    assert "CITELOOP_MAX_FILE_MB" in str(refusal(text, max_file_mb=1))


def test_the_limit_on_unzipping_names_its_setting():
    data = word_file(paragraph("word " * 300_000))
    assert read(data, max_unzipped_mb=2).text
    assert "CITELOOP_MAX_UNZIPPED_MB" in str(refusal(data, max_unzipped_mb=1))


def test_text_that_multiplies_is_held_to_the_same_limit():
    table = f"{'a' * 70},{'b' * 70}\n" + "1,2\n" * 8000
    assert refusal(table, "a.csv", max_unzipped_mb=1).code == "too_large"


@pytest.fixture(scope="module")
def bomb():
    return word_file(" " * 60 * MEGABYTE)


@pytest.mark.parametrize(("honest", "code"), [(True, "too_large"), (False, "corrupt")])
def test_a_zip_bomb_is_never_unzipped_even_if_it_lies_about_its_size(bomb, honest, code):
    data = bytearray(bomb)
    if not honest:
        struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 100_000)
    read(WORD)
    tracemalloc.start()
    try:
        assert refusal(bytes(data)).code == code
        assert tracemalloc.get_traced_memory()[1] < 5 * MEGABYTE
    finally:
        tracemalloc.stop()
