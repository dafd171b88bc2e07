"""OpenDocument texts and presentations."""

import pytest

from tests.readers.files import lines, place_of, read, refusal, unzipped, zipped
from tests.readers.xml_files import open_document, open_table

LOOKS = {
    "up": 'style:text-position="super 58%"',
    "lifted": 'style:text-position="33% 58%"',
    "level": 'style:text-position="0% 100%"',
    "struck": 'style:text-line-through-style="solid"',
    "hidden": 'text:display="none"',
}
STYLES = "".join(
    f'<style:style style:name="{name}"><style:text-properties {look}/></style:style>'
    for name, look in LOOKS.items()
)
STYLES += '<style:style style:name="heir" style:parent-style-name="struck"/>'
DELETION = (
    '<text:tracked-changes><text:changed-region text:id="c"><text:deletion>'
    "<text:p>Gone.</text:p></text:deletion></text:changed-region></text:tracked-changes>"
)


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def frame(text, role=""):
    box = f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"
    return f'<draw:frame presentation:class="{role}">{box}</draw:frame>'


@pytest.mark.parametrize("flat", [False, True])
def test_a_text_gives_its_headings_tables_and_footer(flat):
    body = '<text:h text:outline-level="1">Fares</text:h>'
    body += open_table([["Route", "Fare"], ["R1", "18"]])
    footer = "<text:p>Orlo Mills<text:page-number>1</text:page-number></text:p>"
    master = f"<style:master-page><style:footer>{footer}</style:footer></style:master-page>"
    found = read(open_document("text", body, master=master, flat=flat))
    assert found.text == "Fares\n\nRoute: R1 | Fare: 18\n\nOrlo Mills"
    assert place_of(found, "R1") == (None, "Fares")


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (f"10{span('up', 6)} 10{span('lifted', 6)} 10{span('level', 6)}", "10⁶ 10⁶ 106"),
        *((f"In {span(s, 'sixty ')}ten", "In ten") for s in ("struck", "hidden", "heir")),
        (
            'In <text:change-start text:change-id="c"/>6 <text:change-end text:change-id="c"/>ten',
            "In ten",
        ),
        ("One<text:s/>two\n   three", "One two three"),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(content, shown):
    assert lines(open_document("text", f"{DELETION}<text:p>{content}</text:p>", STYLES)) == [shown]


def test_notes_comments_and_boxes_follow_their_paragraph():
    note = (
        '<text:note text:note-class="footnote"><text:note-citation>2</text:note-citation>'
        "<text:note-body><text:p>Net.</text:p></text:note-body></text:note>"
    )
    comment = (
        "<office:annotation><dc:creator>Edda</dc:creator><text:p>Sure?</text:p></office:annotation>"
    )
    data = open_document("text", f"<text:p>Fee 75{note} a{comment} day{frame('Box')}.</text:p>")
    assert lines(data) == ["Fee 75 a day.", "Footnote: Net.", "Comment: Sure?", "Box"]


def test_list_items_are_numbered_as_their_style_says():
    level = '<text:list-level-style-number text:level="{}" style:num-format="{}" {}/>'.format
    levels = level(1, 1, 'text:start-value="6" style:num-suffix="."')
    levels += level(2, "a", 'text:display-levels="2"')
    item = "<text:list-item><text:p>{}</text:p>{}</text:list-item>".format
    inner = f"<text:list>{item('Sub', '')}</text:list>"
    listing = '<text:list text:style-name="L" text:continue-numbering="true">{}</text:list>'.format
    body = f"{listing(item('One', inner))}<text:p>Aside</text:p>{listing(item('Two', ''))}"
    styles = f'<text:list-style style:name="L">{levels}</text:list-style>'
    assert lines(open_document("text", body, styles)) == ["6. One", "6.a Sub", "Aside", "7. Two"]


def test_each_slide_is_a_page_and_its_master_gives_no_prompts():
    notes = f"<presentation:notes>{frame('Bring folders')}</presentation:notes>"
    slide = '<draw:page draw:master-page-name="M">{}</draw:page>'.format
    body = slide(frame("At six") + frame("Tour", "title") + notes) + slide(frame("The end"))
    shapes = frame("Click to edit", "title") + frame("Choir of Orlo", "footer")
    master = f'<style:master-page style:name="M">{shapes}</style:master-page>'
    found = read(open_document("presentation", body, master=master))
    assert found.text == "Tour\n\nAt six\n\nNotes: Bring folders\n\nThe end\n\nChoir of Orlo"
    assert [place_of(found, p) for p in ("At six", "The end")] == [(1, "Tour"), (2, None)]


def test_an_encrypted_file_is_skipped():
    manifest = {"META-INF/manifest.xml": "<manifest:encryption-data/>", "content.xml": b"\x8f\x02"}
    assert refusal(zipped(unzipped(open_document("text", "")) | manifest)).code == "encrypted"
