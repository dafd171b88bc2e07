"""ZIP archives, and the limits that all containers share."""

import io
import struct
import zipfile

import pytest

from citeloop.readers.inner_files import MAX_DEPTH, MAX_FILES
from tests.readers.files import (
    lines,
    paragraph,
    pdf_file,
    place_of,
    read,
    refusal,
    saved,
    show,
    unzipped,
    word_file,
    workbook,
    zipped,
)

MEGABYTE = 1024 * 1024


def nested(depth):
    data = zipped({"note.txt": "Found."})
    for _ in range(depth - 1):
        data = zipped({"inner.zip": data})
    return data


def test_a_citation_names_the_inner_file_and_its_page():
    inner = zipped({"terms.pdf": pdf_file(show("First."), show("Retention is five percent."))})
    found = read(zipped({"bid/notice.txt": "Bids close.", "bid/more.zip": inner}), "bid.zip")
    assert place_of(found, "Bids close") == (None, "bid/notice.txt")
    assert place_of(found, "Retention") == (None, "bid/more.zip > terms.pdf > page 2")


def test_what_file_managers_leave_behind_is_passed_over():
    junk = dict.fromkeys(
        ["__MACOSX/._a.txt", "x/.DS_Store", "Thumbs.db", "~$a.docx", "x/"], b"\0\1"
    )
    found = read(zipped(junk | {"./a.txt": "Kept."}))
    assert (found.text, found.warnings) == ("./a.txt\n\nKept.", [])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Büro.txt", "utf-8"), ("Büro.txt", "cp437"), ("会議の議事録と見積書について.txt", "cp932")],
)
def test_a_name_in_an_unmarked_encoding_is_spelt_rightly(name, encoding):
    raw = name.encode(encoding)
    stand_in = "x" * len(raw)
    assert lines(zipped({stand_in: "Text."}).replace(stand_in.encode(), raw))[0] == name


def test_a_damaged_member_fails_alone_even_in_the_middle_of_a_sheet():
    book = unzipped(saved(workbook([["Item", "Price"], ["Tea", 4]])))
    book["xl/worksheets/sheet1.xml"] = book["xl/worksheets/sheet1.xml"][:-200]
    found = read(zipped({"bad.xlsx": zipped(book), "good.txt": "Still read."}))
    assert place_of(found, "Still read") == (None, "good.txt")
    assert found.warnings[0].startswith("bad.xlsx: It is corrupt")


def test_an_archive_of_which_nothing_is_read_gives_the_reason():
    data = bytearray(zipped({"secret.txt": "Text."}))
    data[data.index(b"PK\1\2") + 8] |= 1
    error = refusal(bytes(data))
    assert error.code == "encrypted"
    assert "secret.txt" in str(error)
    assert refusal(zipped({}), "a.zip").code == "empty"


def test_a_method_whose_output_has_no_bound_is_not_unpacked():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "Text.")
    assert "Unpack it" in str(refusal(buffer.getvalue()))


def test_nesting_has_a_limit():
    assert lines(nested(MAX_DEPTH))[-1] == "Found."
    assert f"nested over {MAX_DEPTH} deep" in str(refusal(nested(MAX_DEPTH + 1)))


def test_the_number_of_files_has_a_limit():
    data = zipped({f"{number}.txt": "x" for number in range(MAX_FILES + 1)})
    assert f"over {MAX_FILES:,} files" in str(refusal(data))


@pytest.mark.parametrize(
    "member",
    [zipped({"a.txt": "word " * 150_000}), word_file(paragraph("Word.") + " " * 750_000)],
    ids=["zip", "docx"],
)
def test_the_limit_on_size_holds_for_all_levels_together(member):
    assert read(zipped({"one": member}), max_unzipped_mb=1).text
    error = refusal(zipped({"one": member, "two": member}), max_unzipped_mb=1)
    assert "the files in it come to over 1 MB" in str(error)


def test_a_bomb_is_refused_by_its_directory():
    data = bytearray(zipped({"a.txt": "x"}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 60 * MEGABYTE)
    assert "zip bomb" in str(refusal(bytes(data)))
