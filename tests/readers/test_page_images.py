"""A page's picture has the quote marked where it stands, and nothing else."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from citeloop.errors import InvalidInputError, NotFoundError, UnreadableFileError
from citeloop.readers.ocr import OcrPostponed, PageStore
from citeloop.readers.process import ReaderProcess
from tests.readers.files import DEFAULTS, lines, paragraph, pdf_file, show, word_file
from tests.readers.pdf.pages import column, table
from tests.readers.pdf.test_forms import form, typed
from tests.readers.scans import image_file, picture, scan

TIDE, WIND, FERRY = "The tide is high.", "The wind is low.", "The ferry leaves at noon."
NOTICE = pdf_file(column(TIDE, WIND, FERRY, step=100))
SCANNED = picture(TIDE, WIND, FERRY)


class KeptPages(PageStore):
    def __init__(self):
        self.pages = {}

    def get(self, name):
        return self.pages.get(name)

    def put(self, name, page):
        self.pages[name] = page


class NoOcr(KeptPages):
    def get(self, name):
        if name not in self.pages:
            raise OcrPostponed
        return self.pages[name]


@pytest.fixture(scope="module")
def reader():
    with ReaderProcess(DEFAULTS) as process:
        yield process


@pytest.fixture
def draw(reader):
    def draw(data, quote, page=1, pages=None):
        png = reader.page_image(data, "file", page, quote, pages)
        return Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB")

    return draw


def mark(image, width=612):
    """The left, top, right and bottom of all that is yellow, were the page `width` wide."""
    pixels = np.asarray(image, int)
    box = Image.fromarray(pixels[..., 0] - pixels[..., 2] > 100).getbbox()
    return box and tuple(side * width / image.width for side in box)


def line(y, left, right):
    """Where `show` puts a line."""
    return pytest.approx((left, 792 - y - 10, right, 792 - y + 2), abs=4)


def test_the_quote_is_marked_on_the_page_that_was_asked_for(draw):
    data = pdf_file(show(WIND), column(TIDE, WIND, FERRY, step=100))
    assert mark(draw(data, WIND, page=2)) == line(600, 72, 151)


@pytest.mark.parametrize("quote", ["", "?!", "The crew is paid by the week, in cash."])
def test_a_quote_that_is_not_there_marks_nothing(draw, quote):
    assert mark(draw(NOTICE, quote)) is None


def test_a_word_that_was_broken_over_two_lines_is_marked_on_both(draw):
    data = pdf_file(column("Ask at the har-", "bour office."))
    assert mark(draw(data, "harbour")) == pytest.approx((72, 82, 146, 108), abs=4)


def test_a_row_is_marked_without_the_names_that_it_was_given(draw):
    rows = ["Route", "Adult", "Child"], ["North", "18", "9"], ["South", "18", "9"]
    data = pdf_file(table(*rows, ["West", "20", "9"]))
    assert (quote := lines(data)[1]) == "Route: South | Adult: 18 | Child: 9"
    assert mark(draw(data, quote)) == line(668, 72, 326)


def test_a_quote_that_ends_on_the_next_page_has_its_start_marked(draw):
    data = pdf_file(show(TIDE) + show("The ferry", y=80), show("leaves at noon on working days."))
    assert mark(draw(data, "The ferry leaves at noon on working days.")) == line(80, 72, 117)


def test_a_page_that_is_cropped_and_turned_is_shown_upright(draw):
    data = pdf_file(show(WIND, y=600), page="/Rotate 90 /CropBox [50 0 450 692]")
    assert mark(draw(data, WIND), width=400) == line(700, 22, 101)


def test_a_field_shows_its_value_and_is_marked_with_its_label(draw):
    image = draw(form(show("Master"), typed("Edda Voll")), "Master: Edda Voll")
    assert mark(image) == line(700, 72, 290)
    field = image.crop([side * image.width / 612 for side in (205, 82, 285, 94)])
    assert field.convert("L").getextrema()[0] < 100


def test_a_huge_page_gives_a_picture_of_the_usual_size(draw):
    image = draw(NOTICE.replace(b"612 792", b"9999 9999"), WIND)
    assert 2_000_000 < image.width * image.height < 2_600_000


def ink(image):
    return pytest.approx(ImageOps.invert(image).getbbox(), abs=10)


WIND_IN_SCAN = ink(picture("", WIND))


@pytest.mark.parametrize("kind", ["PNG", "PDF"])
@pytest.mark.parametrize("turn", [0, 90, 180])
def test_a_scan_is_set_upright_and_marked(draw, kind, turn):
    data = image_file(SCANNED.rotate(turn, expand=True), kind=kind, resolution=300)
    assert mark(draw(data, WIND), SCANNED.width) == WIND_IN_SCAN


def test_the_mark_follows_a_line_that_is_askew(draw):
    def askew(first, last):
        page = picture(first, "", "", "", "", last, width=960)
        return page.rotate(-4, Image.BICUBIC, fillcolor="white")

    image = draw(image_file(askew({20: TIDE, 700: WIND}, FERRY)), WIND)
    assert mark(image, 960) == ink(askew({700: WIND}, ""))


def test_a_scan_that_was_read_before_needs_no_ocr(reader, draw):
    kept, no_ocr, data = KeptPages(), NoOcr(), image_file(SCANNED)
    assert mark(draw(data, WIND, pages=no_ocr)) is None
    reader.extract(data, "file", pages=kept)
    no_ocr.pages = kept.pages
    assert mark(draw(data, WIND, pages=no_ocr), SCANNED.width) == WIND_IN_SCAN


def test_a_page_that_was_stored_without_its_turn_is_marked_all_the_same(reader, draw):
    kept, data = KeptPages(), image_file(SCANNED.rotate(180))
    reader.extract(data, "file", pages=kept)
    for page in kept.pages.values():
        page.turn = None
    assert mark(draw(data, WIND, pages=kept), SCANNED.width) == WIND_IN_SCAN


@pytest.mark.parametrize("data", [pdf_file(show(TIDE), show(WIND)), scan(TIDE, WIND)], ids=len)
@pytest.mark.parametrize("page", [0, 3])
def test_a_page_that_does_not_exist_is_not_found(draw, data, page):
    with pytest.raises(NotFoundError, match=f"no page {page}. Ask for one from 1 to 2"):
        draw(data, TIDE, page)


@pytest.mark.parametrize(
    "data", [b"Plain text.", word_file(paragraph(TIDE)), b"7z\xbc\xaf'\x1c"], ids=len
)
def test_other_formats_have_no_picture(draw, data):
    with pytest.raises(InvalidInputError, match="Only a PDF or an image") as raised:
        draw(data, TIDE)
    assert raised.value.code == "no_page_image"


@pytest.mark.parametrize("data", [NOTICE[:40], image_file(SCANNED)[:200]], ids=len)
def test_a_damaged_file_is_corrupt_and_the_next_is_drawn(draw, data):
    with pytest.raises(UnreadableFileError) as raised:
        draw(data, TIDE)
    assert raised.value.code == "corrupt"
    assert mark(draw(NOTICE, TIDE)) == line(700, 72, 152)
