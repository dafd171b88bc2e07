import docx
import pytest

from tests.readers.files import (
    OFFICE,
    lines,
    paragraph,
    place_of,
    read,
    relationships,
    run,
    saved,
    unzipped,
    word_file,
    word_table,
    zipped,
)


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def test_headings_name_what_follows():
    document = docx.Document()
    for title, level in [("Manual", 0), ("Pumps", 1), ("Care", 2), ("Valves", 1)]:
        document.add_heading(title, level)
        document.add_paragraph(f"About {title}.")
    found = read(saved(document))
    assert place_of(found, "About Care") == (None, "Manual > Pumps > Care")
    assert place_of(found, "About Valves") == (None, "Manual > Valves")


def test_a_translated_heading_style_is_known_by_what_it_is_based_on():
    styles = (
        '<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="Titre1"/></w:style>'
    )
    body = paragraph('<w:pPr><w:pStyle w:val="Mine"/></w:pPr>', "Tarifs") + paragraph("Cinq.")
    assert place_of(read(word_file(body, styles=styles)), "Cinq") == (None, "Tarifs")


def test_list_items_have_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (form, text) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
    )
    item = '<w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="{}"/></w:numPr></w:pPr>'
    places = [(0, 1), (1, 1), (1, 1), (0, 1), (1, 1), (0, 2)]
    body = "".join(paragraph(item.format(*place), "x") for place in places)
    labels = [line.split()[0] for line in lines(word_file(body, numbering=numbering))]
    assert labels == ["I.", "I(a)", "I(b)", "II.", "II(a)", "IX."]


def test_a_table_row_keeps_its_column_names_and_a_merged_cell_stands_once():
    document, table = word_table(
        [["Ship", "Seats", "Base"], ["Heron", "6", "Quay"], ["", "", "Mast"]]
    )
    table.cell(2, 0).merge(table.cell(2, 1)).text = "Retired"
    assert lines(saved(document)) == [
        "Ship: Heron | Seats: 6 | Base: Quay",
        "Ship: Retired | Base: Mast",
    ]


def test_bold_labels_down_the_left_are_pairs_and_no_header():
    document, table = word_table([["Owner", "Facilities"], ["Status", "Draft"]])
    for row in table.rows:
        row.cells[0].paragraphs[0].runs[0].bold = True
    assert lines(saved(document)) == ["Owner | Facilities", "Status | Draft"]


def test_a_table_that_lays_out_the_page_keeps_its_headings():
    document, table = word_table([["", "Right."]])
    table.cell(0, 0).add_paragraph("Left", "Heading 1")
    assert place_of(read(saved(document)), "Right") == (None, "Left")


def test_headers_and_footers_stand_once_however_many_sections_repeat_them():
    document = docx.Document()
    document.add_paragraph("Body.")
    document.add_section().header.is_linked_to_previous = False
    for section in document.sections:
        section.header.paragraphs[0].text = "Internal"
        section.footer.paragraphs[0].text = "Form 7"
    assert lines(saved(document)) == ["Body.", "Internal", "Form 7"]


def test_a_note_follows_its_paragraph_and_goes_with_a_deleted_reference():
    reference = '<w:r><w:footnoteReference w:id="{}"/></w:r>'
    body = paragraph("Claim", reference.format(1), " made.") + paragraph(
        "Next.", f"<w:del>{reference.format(2)}</w:del>"
    )
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(text)}</w:footnote>'
        for n, text in enumerate(["Source.", "Withdrawn."], start=1)
    )
    assert lines(word_file(body, footnotes=notes)) == ["Claim made.", "Footnote: Source.", "Next."]


def test_a_comment_is_marked_as_one():
    document = docx.Document()
    document.add_comment(document.add_paragraph("Fee: 5.").runs, "Too low?")
    assert lines(saved(document)) == ["Fee: 5.", "Comment: Too low?"]


def test_a_text_box_stands_once_though_it_is_stored_twice():
    box = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = paragraph(
        "One ", f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>", "line."
    )
    assert lines(word_file(body)) == ["One line.", "Boxed."]


def test_a_deleted_table_row_is_gone():
    row = "<w:tr>{}<w:tc>{}</w:tc></w:tr>"
    rows = row.format("", paragraph("Kept")) + row.format(
        "<w:trPr><w:del/></w:trPr>", paragraph("Cut")
    )
    assert lines(word_file(f"<w:tbl>{rows}</w:tbl>")) == ["Kept"]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (
            [
                f"<w:ins>{run('new')}</w:ins>",
                "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
            ],
            "new",
        ),
        (
            [f"<w:moveFrom>{run('here')}</w:moveFrom>", f"<w:moveTo>{run('here')}</w:moveTo>"],
            "here",
        ),
        ([f"<w:sdt><w:sdtContent>{run('chosen')}</w:sdtContent></w:sdt>"], "chosen"),
        ([field("begin"), "code", field("separate"), "result", field("end")], "result"),
        (["seen", run("hidden", "<w:vanish/>")], "seen"),
        (["in ", run("60 ", "<w:strike/>"), run("30 ", "<w:dstrike/>"), "days"], "in days"),
        ([run("live", '<w:strike w:val="0"/>')], "live"),
        (["2", *(run(t, '<w:vertAlign w:val="superscript"/>') for t in "0.5")], "2^(0.5)"),
        (["75", run("2", '<w:position w:val="7"/><w:sz w:val="14"/>')], "75²"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        (['<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', " Yes"], "☑ Yes"),
        (["INV", "<w:r><w:noBreakHyphen/></w:r>", "117"], "INV-117"),
        (["10", run("6", '<w:vertAlign w:val="superscript"/>')], "10⁶"),
        (["5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"], "5 μg"),
        (
            [
                "<m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
            ],
            "(a+b)/2",
        ),
        (
            [
                '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
                '<w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList></w:ffData>'
                "</w:fldChar></w:r>",
                field("end"),
            ],
            "Yes",
        ),
    ],
)
def test_a_paragraph_reads_as_word_shows_it(runs, expected):
    assert read(word_file(paragraph(*runs))).text == expected


def test_a_style_can_strike_out_or_raise_text():
    styles = (
        '<w:style w:styleId="Gone"><w:rPr><w:strike/></w:rPr></w:style>'
        '<w:style w:styleId="Note"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    )
    body = paragraph('<w:pPr><w:pStyle w:val="Gone"/></w:pPr>', "Old.") + paragraph(
        run("90", '<w:rStyle w:val="Gone"/>'), "75", run("2", '<w:rStyle w:val="Note"/>')
    )
    assert read(word_file(body, styles=styles)).text == "75²"


def test_a_clause_that_is_struck_out_keeps_its_number():
    document = docx.Document()
    document.add_paragraph("Old", "List Number").runs[0].font.strike = True
    document.add_paragraph("New", "List Number")
    assert lines(saved(document)) == ["2. New"]


def test_a_table_style_with_a_header_row_names_two_columns_of_words():
    document, table = word_table([["Term", "Meaning"], ["Berth", "A place to moor"]])
    table.style = "Light Shading"
    assert lines(saved(document)) == ["Term: Berth | Meaning: A place to moor"]


def test_strict_ooxml_with_a_dangling_relationship_is_read():
    parts = unzipped(word_file(paragraph("Strict.")))
    parts["word/document.xml"] = parts["word/document.xml"].replace(
        f"{OFFICE}/wordprocessingml/2006".encode(), b"http://purl.oclc.org/ooxml/wordprocessingml"
    )
    parts["word/_rels/document.xml.rels"] = relationships(header="gone.xml")
    assert read(zipped(parts)).text == "Strict."


def test_html_that_a_report_generator_embedded_is_read():
    parts = unzipped(word_file(paragraph("Before.") + '<w:altChunk r:id="aFChunk"/>'))
    parts["word/_rels/document.xml.rels"] = relationships(aFChunk="/chunk.html")
    parts["chunk.html"] = "<p>Embedded.</p>"
    assert lines(zipped(parts)) == ["Before.", "Embedded."]


def test_an_entity_cannot_pull_in_another_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("classified")
    parts = unzipped(word_file(paragraph("Open &x;")))
    declaration = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    parts["word/document.xml"] = declaration.encode() + parts["word/document.xml"]
    assert read(zipped(parts)).text == "Open"
