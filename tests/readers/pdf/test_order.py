"""The order of reading: columns, running headers, and sentences that cross a page."""

import pytest

from tests.readers.files import lines, pdf_file, place_of, read, show
from tests.readers.pdf.pages import column, table

LEFT = [
    "The north quay stays shut until",
    "the last of the repairs to its",
    "steps has been signed off.",
]
RIGHT = [
    "Fares go up by a tenth in May",
    "because the price of fuel has",
    "risen for two years running.",
]


@pytest.mark.parametrize(
    "page",
    [
        table(*zip(LEFT, RIGHT, strict=True), xs=(72, 300), step=14),
        column(*RIGHT, x=300) + column(*LEFT),
        column(*LEFT) + column(*RIGHT, x=300, y=694),
    ],
    ids=["row by row", "right first", "not level"],
)
def test_columns_are_read_down_however_they_were_drawn(page):
    title = show("What changes at the harbour this spring, and why it does", y=730)
    assert lines(pdf_file(page + title))[1:] == [" ".join(LEFT), " ".join(RIGHT)]


def test_a_sentence_goes_on_in_the_next_column():
    page = column(*LEFT[:2], "steps has been seen by the") + column(
        "harbour master, who has the", *RIGHT[1:], x=300
    )
    assert "seen by the harbour master" in read(pdf_file(page)).text


def paged(*bodies, header="Ombrey Ferries handbook"):
    return pdf_file(
        *(
            show(header.format(n + 1000), y=750) + body + show(f"Page {n}", x=290, y=40)
            for n, body in enumerate(bodies, start=1)
        )
    )


CUT = column("Crews must check the ramp whenever the tide has", y=80)


@pytest.mark.parametrize("rest", ["fallen by a metre.", "30 minutes still to run."])
def test_a_sentence_is_whole_across_a_footer_and_a_header(rest):
    found = read(paged(CUT, show(f"{rest} Ropes are checked daily.")))
    assert f"the tide has {rest}" in found.text
    assert [place_of(found, word)[0] for word in ("Crews", "Ropes")] == [1, 2]


def test_a_sentence_is_whole_across_a_footnote():
    note = show("* Tides are posted at the gate.", y=62, size=8)
    assert "the tide has fallen." in read(paged(CUT + note, show("fallen."))).text


def test_a_running_header_is_written_once_and_page_numbers_never():
    text = read(paged(show("One."), show("Two."), show("Three."))).text
    assert (text.count("handbook"), text.count("Page")) == (1, 0)


def test_a_number_that_only_looks_like_the_page_s_is_kept():
    text = read(paged(show("One."), show("Two."), header="Invoice {}")).text
    assert "Invoice 1001" in text
    assert "Invoice 1002" in text


def test_a_stamp_up_the_margin_stays_out_of_the_sentence():
    stamp = "q 0 1 -1 0 0 0 cm " + show("Copy 17", x=680, y=-40, size=20) + "Q "
    page = show(LEFT[0]) + stamp + column(*LEFT[1:], y=686)
    assert lines(pdf_file(page)) == [" ".join(LEFT), "Copy 17"]
