"""A table's caption and scale stay with all of its rows, also over pages."""

import pytest

from citeloop.readers import blocks
from citeloop.readers.blocks import as_row
from citeloop.readers.text_builder import TextBuilder
from tests.readers.files import DEFAULTS, lines, place_of, read
from tests.readers.tables.layouts import as_html, as_xlsx, table_lines

FEES = ["|2031|2030", "Fees|5|6"]


def built(*content):
    builder = TextBuilder(DEFAULTS)
    builder.write(content)
    return builder.finish()


def table(*rows, **options):
    return blocks.Table([as_row(row.split("|")) for row in rows], **options)


@pytest.mark.parametrize(
    ("above", "caption"),
    [
        ("<p>Table 3. Dues by year.", "Table 3. Dues by year."),
        ("<p>Prose.<p><b>Dues</b><p>(in thousands)", "Dues (in thousands)"),
        ("<p>Trade grew. Dues were as follows:", "Dues were as follows"),
    ],
)
def test_a_caption_ends_the_heading_of_its_table_alone(above, caption):
    found = read(f"<h1>Port</h1>{above}{as_html(FEES)}<p>After.", "a.html")
    assert place_of(found, "Dues") == place_of(found, "Fees") == (None, f"Port > {caption}")
    assert place_of(found, "After") == (None, "Port")


@pytest.mark.parametrize(
    "above", ["<p>We sell in millions of homes.", "<li>Point", "<p>From: Ida", "<p>______"]
)
def test_other_text_above_a_table_is_no_caption(above):
    found = read(f"<h1>Port</h1>{above}</li>{as_html(FEES)}", "a.html")
    assert place_of(found, "Fees") == (None, "Port")
    assert found.text.endswith("2030: 6")


def test_a_markdown_table_has_a_caption_too():
    found = read("# Port\n\nProse.\n\n**Dues**\n\n|A|B|\n|-|-|\n|Fees|5|\n\nAfter.", "a.md")
    assert place_of(found, "Fees") == (None, "Port > Dues")
    assert place_of(found, "Prose") == place_of(found, "After") == (None, "Port")


def test_each_table_of_a_sheet_has_its_own_title_and_scale():
    found = read(as_xlsx(["Dues ($000)", *FEES, "", "Staff", "Team|Size", "Pilots|3"]), "a.xlsx")
    assert place_of(found, "Fees") == (None, "Sheet > Dues ($000)")
    assert place_of(found, "Pilots") == (None, "Sheet > Staff")
    assert found.text.endswith("2030: 6 | ($000)\n\nStaff\nTeam: Pilots | Size: 3")


@pytest.mark.parametrize(
    "scale",
    ["in millions, except per share", "Dollars in thousands", "€ million", "£m", "in Mio. EUR"],
)
def test_the_scale_ends_each_row_of_figures(scale):
    assert lines(f"<p>({scale})</p>{as_html(FEES)}", "a.html")[-1].endswith(f"6 | ({scale})")


@pytest.mark.parametrize(
    "header",
    [
        ["(in millions)|2031|2030"],
        ["|(in millions)|<", "|2031|2030"],
        ["|2031|2030", "|(in millions)|<"],
    ],
)
def test_a_scale_in_the_header_names_no_column(header):
    assert table_lines(*header, "Fees|5|6")[-1] == "Fees | 2031: 5 | 2030: 6 | (in millions)"


def test_the_scale_of_one_column_stays_in_its_name():
    rows = table_lines("Port|Boats|Dues (in millions)", "Wick|5|6")
    assert rows == ["Port: Wick | Boats: 5 | Dues (in millions): 6"]


def test_a_scale_in_the_heading_holds_for_the_table_under_it():
    assert read(f"<h1>Dues in millions</h1>{as_html(FEES)}", "a.html").text.endswith("millions)")


@pytest.mark.parametrize("repeated", [[], ["Boat|Hull|Dues"]])
def test_a_table_keeps_its_names_caption_and_scale_on_the_next_page(repeated):
    found = built(
        blocks.PageStart(1),
        table("Boat|Hull|Dues", "Gig|Oak|4", caption="Fleet (in thousands)"),
        blocks.PageStart(2),
        table(*repeated, "Punt|Elm|", "Yawl|Ash|7", continues=True),
    )
    assert place_of(found, "Yawl") == (2, "Fleet (in thousands)")
    assert found.text.split("\n\n")[-1].split("\n") == [
        "Boat: Punt | Hull: Elm",
        "Boat: Yawl | Hull: Ash | Dues: 7 | (in thousands)",
    ]


@pytest.mark.parametrize("title", ["ITEM", "Shops in Thousand Oaks", "Found in millions of homes"])
def test_words_that_only_resemble_a_scale_are_none(title):
    assert table_lines(title, *FEES)[-1] == "Fees | 2031: 5 | 2030: 6"
