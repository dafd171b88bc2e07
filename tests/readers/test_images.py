import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.readers.files import place_of, read, refusal
from tests.readers.scans import image_file, picture, scan

SENTENCE = "The ferry leaves at 9:40."
PLAIN = picture(SENTENCE)


def lettering(colour):
    """On a transparent ground, whose hidden colour is that of the letters."""
    image = Image.new("RGBA", PLAIN.size, colour)
    image.putalpha(ImageOps.invert(PLAIN))
    return image


FILES = {
    "PNG": image_file(PLAIN),
    "JPEG": image_file(PLAIN.convert("CMYK"), kind="JPEG"),
    "WebP": image_file(PLAIN, kind="WEBP"),
    "GIF": image_file(PLAIN, kind="GIF"),
    "BMP": image_file(PLAIN, kind="BMP"),
    "16 bits": image_file(Image.fromarray(np.asarray(PLAIN, np.uint16) * 200 + 3000)),
    "white on black": image_file(ImageOps.invert(PLAIN)),
    "black on nothing": image_file(lettering("black")),
    "white on nothing": image_file(lettering("white")),
    "fax": image_file(
        PLAIN.resize((PLAIN.width * 2, PLAIN.height)).convert("1", dither=Image.Dither.NONE),
        kind="TIFF",
        compression="group4",
        dpi=(200, 100),
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_an_image_is_read_however_it_was_saved(kind):
    found = read(FILES[kind], "notice")
    assert (found.text, found.recognised_pages, found.warnings) == (SENTENCE, [1], [])


def test_each_page_of_a_tiff_is_a_page():
    found = read(scan("The tide is high.", "", "The wind is low."))
    assert (found.pages, found.recognised_pages) == (3, [1, 3])
    assert place_of(found, "wind")[0] == 3


def test_a_tiff_that_was_cut_short_names_the_page_that_is_lost():
    found = read(scan("The tide is high.", "The wind is low.")[:-9000])
    assert (found.text, found.warnings) == (
        "The tide is high.",
        ["Damage hides the text of page 2."],
    )


@pytest.mark.parametrize("length", [10, 200])
def test_an_image_that_was_cut_short_is_corrupt(length):
    assert refusal(FILES["PNG"][:length]).code == "corrupt"


def test_a_picture_with_no_words_is_skipped():
    error = refusal(image_file(Image.radial_gradient("L")))
    assert (error.code, "found no text" in str(error)) == ("no_text", True)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_before_they_are_decoded(side):
    png = FILES["PNG"]
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    error = refusal(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert (error.code, "megapixels" in str(error)) == ("too_large", True)


def test_with_ocr_off_an_image_is_skipped_with_the_setting_named():
    error = refusal(FILES["PNG"], ocr=False)
    assert (error.code, "CITELOOP_OCR" in str(error)) == ("no_text", True)
