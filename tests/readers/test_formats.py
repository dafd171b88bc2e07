"""Which reader a file gets, and the reason when it gets none."""

import contextlib
import random
import struct
import tracemalloc

import pytest

from citeloop.errors import UnreadableFileError
from citeloop.readers.errors import SKIP_CODES
from tests.readers.files import (
    paragraph,
    pdf_file,
    read,
    refusal,
    saved,
    show,
    unzipped,
    word_file,
    word_table,
    workbook,
    zipped,
)

WORD = word_file(paragraph("Hello there."))
NOISE = random.Random(0).randbytes(4000)
MEGABYTE = 1024 * 1024


def compound_file(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0") + f"{stream}\0".encode("utf-16-le")


@pytest.mark.parametrize("name", ["a.DOCX", "a.pdf", "a.doc", "a.txt", "a.xls", "a"])
@pytest.mark.parametrize(
    "data",
    [WORD, pdf_file(show("Hello there.")), b"<!DOCTYPE html><p>Hello <b>there</b>."],
    ids=["word", "pdf", "html"],
)
def test_the_content_counts_and_not_the_extension(data, name):
    assert read(data, name).text == "Hello there."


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
        ("a.docx", compound_file("EncryptedPackage"), "encrypted", "password"),
        ("a.docx", compound_file("WordDocument"), "unsupported_format", "Save it as .docx"),
        ("a.ppt", compound_file("PowerPoint Document"), "unsupported_format", ".pptx"),
        ("a.txt", b"\x89PNG\r\n\x1a\n", "unsupported_format", "image"),
        ("a.doc", rb"{\rtf1 Hello}", "unsupported_format", "Rich Text"),
        ("a.zip", zipped({"a.txt": "x"}), "unsupported_format", "Unpack"),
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


def test_random_damage_gives_text_or_a_reason_and_nothing_else():
    chance = random.Random(1)
    table = [["Item", "Price"], ["Tea", "4"]]
    small_word = {"word/document.xml": unzipped(saved(word_table(table)[0]))["word/document.xml"]}
    for parts in (small_word, unzipped(saved(workbook(table))), {"": pdf_file(show("Tea"))}):
        for _ in range(40):
            name = chance.choice([n for n in parts if "theme" not in n])
            damaged = bytearray(parts[name])
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            data = zipped(parts | {name: bytes(damaged)}) if name else bytes(damaged)
            with contextlib.suppress(UnreadableFileError):
                assert read(data).text.encode()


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
