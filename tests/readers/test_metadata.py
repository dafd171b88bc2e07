"""A document's own title and date."""

from datetime import date, datetime
from email.message import EmailMessage

import docx
import pptx
import pytest

from citeloop.readers.process import ReaderProcess
from tests.readers import files, xml_files
from tests.readers.files import read, show

DAY = date(2024, 3, 14)
NOON = datetime.fromisoformat("2024-03-14T12:00")
CREATED = datetime.fromisoformat("2019-05-06")


def word(*paragraphs, title="", heading="", created=CREATED):
    document = docx.Document()
    document.core_properties.title, document.core_properties.created = title, created
    if heading:
        document.add_heading(heading)
    for paragraph in paragraphs or ["Tea is 4."]:
        document.add_paragraph(paragraph)
    return files.saved(document)


def workbook():
    book = files.workbook([["Tea", 4]])
    book.properties.title, book.properties.created = "Café prices", NOON
    return files.saved(book)


def presentation():
    deck = pptx.Presentation()
    deck.core_properties.created = NOON
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Café prices"
    return files.saved(deck)


def open_document():
    meta = (
        '<o:document-meta xmlns:o="o" xmlns:dc="dc" xmlns:m="m"><o:meta><dc:title>Café prices'
        "</dc:title><m:creation-date>2024-03-14T09:00:00</m:creation-date></o:meta>"
        "</o:document-meta>"
    )
    parts = files.unzipped(xml_files.open_document("text", "<text:p>Tea is 4.</text:p>"))
    return files.zipped(parts | {"meta.xml": meta})


def letter():
    message = EmailMessage()
    message["Subject"], message["Date"] = "Café prices", "Thu, 14 Mar 2024 23:30:00 -0800"
    message.set_content("Date: 1 May 2020")
    return message.as_bytes()


FORMATS = {
    "docx": lambda: word(title="Café prices", heading="Tea", created=NOON),
    "xlsx": workbook,
    "pptx": presentation,
    "odt": open_document,
    "eml": letter,
    "pdf": lambda: files.pdf_file(
        show("Tea is 4."),
        catalog=">> endobj 9 0 obj <</Title (Café prices) /CreationDate (D:20240314090000Z)",
        trailer="/Info 9 0 R",
    ).replace(b"startxref", b"unlisted"),
    "rtf": lambda: (
        r"{\rtf1\ansi\ansicpg1252{\info{\title Caf\'e9 prices}{\creatim\yr2024\mo3\dy14}}Tea}"
    ),
    "html": lambda: '<title>Café prices</title><meta name="date" content="2024-03-14"><p>Tea',
    "md": lambda: "---\ntitle: 'Café prices'\ndate: 2024-03-14\n---\n# Tea\n",
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_the_title_and_date_of_its_metadata(suffix):
    found = read(FORMATS[suffix](), f"menu.{suffix}")
    assert (found.title, found.date) == ("Café prices", DAY)


def test_they_come_back_from_the_child_process():
    with ReaderProcess(files.DEFAULTS) as reader:
        found = reader.extract(letter(), "menu.eml")
    assert (found.title, found.date) == ("Café prices", DAY)


@pytest.mark.parametrize(
    "placeholder",
    ["", "Microsoft Word - x.doc", "Untitled", "Presentation1", "Dokument1", "lease_v2", "x.pdf"],
)
def test_a_placeholder_gives_way_to_the_opening_heading(placeholder):
    assert read(word(title=placeholder, heading="Acme lease")).title == "Acme lease"
    assert read(word(title=placeholder)).title is None


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Acme lease\n\nRent is 4.\n\n# Notice\n\nA month.", "Acme lease"),
        ("---\ntags: [a]\n---\n\n# Acme lease\n", "Acme lease"),
        ("Rent is 4.\n\n# Notice\n\nA month.", None),
        ("# 1. Rent\n\nIt is 4.", None),
        ("# Introduction\n\nIt is 4.", None),
    ],
)
def test_only_a_heading_that_opens_the_document_and_is_no_section_names_it(text, title):
    assert read(text, "lease.md").title == title


@pytest.mark.parametrize(
    "head",
    [
        "14 March 2024",
        "Acme Ltd\n\nThursday, March 14th, 2024",
        "Berlin, den 14. März 2024",
        "14 марта 2024 г.",
        "2024年3月14日",
        "**Date:** 14/03/2024",
        "Date\n\n2024-03-14",
        "Dated as of March 14, 2024",
        "Due date: 1 May 2024\nInvoice date: 14 Mar 2024",
        "1 May 2020\n\nLast updated: 14 March 2024",
    ],
)
def test_a_date_at_the_head_outranks_the_files_creation(head):
    assert read(word(*head.split("\n\n"), "Rent is 4.")).date == DAY


def test_a_date_may_stand_beside_its_label_in_a_table():
    book = files.workbook([["Invoice", "A-17"], ["Date", DAY], ["Client", "Acme"]])
    assert read(files.saved(book)).date == DAY


@pytest.mark.parametrize(
    "head",
    [
        "The roof fell in on 14 March 2024.",
        "For the year ended\n\n14 March 2024",
        "Due date: 14 March 2024",
        "Date: 14 March 2024 to 20 March 2024",
        "Date: 03/04/2024",
        "Date: 31 February 2024",
        "14 March 2024\n\nRain.\n\n15 March 2024\n\nSun.",
    ],
)
def test_a_date_that_is_only_mentioned_or_in_doubt_is_not_the_documents(head):
    assert read(head).date is None
    assert read(word(*head.split("\n\n"))).date == CREATED.date()


def test_the_dates_of_a_tables_rows_are_not_the_documents():
    assert read("Date,Cups\n" + "2024-03-14,4\n" * 5, "sales.csv").date is None


def test_a_later_page_or_an_inner_file_does_not_name_or_date_the_document():
    for data in (
        files.pdf_file("", show("Rent", size=20) + show("Date: 14 March 2024", y=600)),
        files.zipped({"a.eml": letter()}),
    ):
        found = read(data)
        assert (found.title, found.date) == (None, None)


@pytest.mark.parametrize("created", ["1970-01-01", "2013-12-23", "2999-01-01"])
def test_a_clocks_zero_a_templates_date_and_the_future_are_no_dates(created):
    assert read(word(created=datetime.fromisoformat(created))).date is None


def test_damaged_metadata_costs_no_text():
    damaged = files.zipped(files.unzipped(word(heading="Lease")) | {"docProps/core.xml": "<\0"})
    assert read(damaged).title == "Lease"
    assert read("---\ntitle: [\n---\n# Lease\n", "lease.md").title == "Lease"
