"""OCR's word accuracy and CPU time, on pages drawn from PDFs whose own text is the truth.

python -m benchmarks.ocr FOLDER [--pages 12] [--tesseract PROGRAM]
"""

import argparse
import io
import os
import random
import re
import subprocess
import time
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageFilter

from citeloop.readers.ocr.lines import read_page

PLAIN_MARKS = str.maketrans("‘’“”–—−", "''\"\"---")


def clean(page, seed):
    return page.render(300 / 72, grayscale=True).to_pil(), 300


def worn(page, seed):
    """As an office scanner gives it: 200 dpi, askew, soft, noisy and saved as JPEG."""
    generator = np.random.default_rng(seed)
    image = page.render(200 / 72, grayscale=True).to_pil()
    image = image.rotate(generator.uniform(-2, 2), Image.BICUBIC, expand=True, fillcolor="white")
    pixels = 30 + 0.8 * np.asarray(image.filter(ImageFilter.GaussianBlur(0.8)))
    pixels += generator.normal(0, 10, pixels.shape)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(saved := io.BytesIO(), "JPEG")
    return Image.open(saved), 200


def citeloop(image, dpi):
    started = time.process_time()
    page = read_page(image, dpi / 72)
    text = " ".join(word.text for line in page.lines for word in line.words)
    return text, time.process_time() - started, page.illegible


def tesseract(program):
    def read(image, dpi):
        image.save(saved := io.BytesIO(), "PPM")
        started = os.times()
        # Mode 1 finds the way that the page is turned, as Citeloop does.
        text = subprocess.run(
            [program, "-", "-", "--psm", "1", "--dpi", str(dpi)],
            input=saved.getvalue(),
            capture_output=True,
            check=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout.decode()
        return text, sum(os.times()[2:4]) - sum(started[2:4]), False

    return read


def words(text):
    """What stands between spaces and has a letter or a digit, with its case and punctuation."""
    plain = unicodedata.normalize("NFKC", re.sub("[\x02\ufffe]", "- ", text)).translate(PLAIN_MARKS)
    return Counter(word for word in plain.replace("$", " ").split() if re.search(r"[^\W_]", word))


def sample(folder, count):
    documents = [pdfium.PdfDocument(path) for path in sorted(folder.rglob("*.pdf"))]
    places = [(document, index) for document in documents for index in range(len(document))]
    return [document[index] for document, index in random.Random(0).sample(places, count)]


def measure(read, pages, draw):
    truth, found, right, seconds, warned = Counter(), Counter(), Counter(), 0, 0
    for seed, page in enumerate(pages):
        text, taken, is_illegible = read(*draw(page, seed))
        expected = words(page.get_textpage().get_text_range())
        truth, found = truth + expected, found + words(text)
        right += expected & words(text)
        seconds, warned = seconds + taken, warned + is_illegible
    figures = [word for word in truth if re.search(r"\d", word)]
    all_figures = sum(truth[word] for word in figures)
    return (
        f"{right.total() / truth.total():.1%} of {truth.total():,} words, "
        f"{sum(right[word] for word in figures) / all_figures:.1%} of {all_figures:,} figures, "
        f"precision {right.total() / found.total():.1%}, {seconds / len(pages):.1f} CPU-s a page, "
        f"{warned} pages warned of"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=12)
    parser.add_argument("--only", choices=["clean", "worn"])
    parser.add_argument("--tesseract", help="the program, to measure it too")
    arguments = parser.parse_args()
    pages = sample(arguments.folder, arguments.pages)
    readers = {"citeloop": citeloop}
    if arguments.tesseract:
        readers["tesseract"] = tesseract(arguments.tesseract)
    for draw in (clean, worn):
        for name, read in readers.items() if arguments.only in (None, draw.__name__) else ():
            print(f"{draw.__name__}, {name}: {measure(read, pages, draw)}", flush=True)


if __name__ == "__main__":
    main()
