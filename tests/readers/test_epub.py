from tests.readers.files import lines, place_of, read, refusal, zipped
from tests.readers.xml_files import epub_parts

BOOK = epub_parts("<h1>Spring</h1><p>Open the hives.</p>", "<h1>Autumn</h1><p>Take honey.</p>")


def with_encrypted(part):
    listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
    return zipped(BOOK | {"META-INF/encryption.xml": listing})


def test_chapters_are_read_in_the_order_of_the_spine():
    found = read(zipped(BOOK), "bees.epub")
    assert found.text == "Spring\n\nOpen the hives.\n\nAutumn\n\nTake honey."
    assert place_of(found, "honey") == (None, "Autumn")


def test_a_style_sheet_can_raise_a_digit():
    parts = epub_parts('<p>10<span class="s2">6</span></p>', css=".s2 { vertical-align: super }")
    assert lines(zipped(parts)) == ["10⁶"]


def test_a_missing_chapter_is_named():
    parts = {name: part for name, part in BOOK.items() if "part 1" not in name}
    assert "part 1.xhtml is missing" in read(zipped(parts)).warnings[0]


def test_scrambled_chapters_are_skipped_but_scrambled_fonts_do_no_harm():
    assert "DRM" in str(refusal(with_encrypted("book/text/part%200.xhtml")))
    assert "honey" in read(with_encrypted("book/font.otf")).text
