import subprocess
import sys

import pytest
from PIL import Image, ImageOps

from citeloop.readers.ocr import OcrPostponed, PageStore
from citeloop.readers.process import ReaderProcess
from tests.readers.files import DEFAULTS, lines, pdf_file, read, refusal, show, zipped
from tests.readers.scans import image_file, picture, scan

NOTICE = ("The ferry leaves at 9:40.", "Bicycles travel free of charge.")


def strange_script(text):
    """Letters on top of each other, which are writing in no script that OCR knows."""
    line = picture(text)
    return Image.blend(ImageOps.flip(line), ImageOps.mirror(line), 0.5).point(
        lambda grey: 255 * (grey > 200)
    )


@pytest.mark.parametrize("degrees", [4, 90, 178, 270])
def test_a_page_is_read_whichever_way_it_lay(degrees):
    turned = picture(*NOTICE).rotate(degrees, Image.BICUBIC, expand=True, fillcolor="white")
    assert read(image_file(turned)).text.split() == " ".join(NOTICE).split()


def test_a_scanned_table_keeps_its_columns():
    rows = [("Boat", "Seats", "Fare"), ("Heron", "40", "12.50"), ("Otter", "8", "31.00")]
    table = picture(*(dict(zip((20, 220, 400), row, strict=True)) for row in rows))
    assert "Boat: Otter | Seats: 8 | Fare: 31.00" in lines(image_file(table))


def test_writing_that_cannot_be_read_is_named_by_its_page():
    found = read(image_file(picture(NOTICE[0]), strange_script(NOTICE[1]), kind="TIFF"))
    [warning] = found.warnings
    assert warning.startswith("OCR could not read all of page 2.")


def test_an_image_of_nothing_but_such_writing_is_not_called_blank():
    assert "script other than" in str(refusal(image_file(strange_script(NOTICE[1]))))


def test_a_scan_inside_another_file_is_named_in_a_warning():
    found = read(zipped({"fax.pdf": scan(NOTICE[0], kind="PDF")}), "post.zip")
    assert NOTICE[0] in found.text
    assert found.recognised_pages == []
    assert found.warnings == ["fax.pdf: OCR read page 1, so the text may have errors."]


def test_a_pdf_with_good_text_does_not_load_ocr():
    script = (
        "import sys; from citeloop.readers import ReadingSettings, extract\n"
        "assert not extract(sys.stdin.buffer.read(), 'a.pdf', ReadingSettings()).recognised_pages\n"
        "assert not {'rapidocr', 'onnxruntime'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], input=pdf_file(show("Typed."), ""), check=True)


class OnePageATurn(PageStore):
    def __init__(self):
        self.pages, self.may_recognise = {}, True

    def get(self, name):
        if name not in self.pages and not self.may_recognise:
            raise OcrPostponed
        return self.pages.get(name)

    def put(self, name, page):
        self.pages[name], self.may_recognise = page, False


def test_a_child_goes_on_from_the_stored_pages_also_inside_an_archive():
    data, store = zipped({"fax.tif": scan(*NOTICE)}), OnePageATurn()
    with ReaderProcess(DEFAULTS) as reader:
        with pytest.raises(OcrPostponed):
            reader.extract(data, "post.zip", pages=store)
        store.may_recognise = True
        assert reader.extract(data, "post.zip", pages=store) == read(data, "post.zip")


def test_the_time_of_ocr_is_not_charged_to_the_file(monkeypatch):
    class Clock(PageStore):
        now, recognising = 0, False

        def monotonic(self):
            return self.now

        def get(self, name):
            self.recognising = True

        def on_wait(self):
            self.now += 200 * self.recognising
            self.recognising = False

        def put(self, name, page):
            self.recognising = False

    monkeypatch.setattr("citeloop.readers.process.time", clock := Clock())
    with ReaderProcess(DEFAULTS.model_copy(update={"parse_timeout": 100})) as reader:
        found = reader.extract(scan(*NOTICE), "fax.tif", on_wait=clock.on_wait, pages=clock)
    assert clock.now > 100
    assert found.recognised_pages == [1, 2]
