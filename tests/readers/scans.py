"""Makes pictures of text. They are small, since OCR's time goes by their area."""

import io

from PIL import Image, ImageDraw, ImageFont

FONT = ImageFont.load_default(28)


def picture(*rows, width=560):
    """Each row is a line of text, or a dict from x to the text that starts there."""
    image = Image.new("L", (width, 40 * len(rows) + 40), "white")
    for number, row in enumerate(rows):
        for x, text in (row if isinstance(row, dict) else {20: row}).items():
            ImageDraw.Draw(image).text((x, 20 + 40 * number), text, font=FONT)
    return image


def image_file(first, *others, kind="PNG", **options):
    buffer = io.BytesIO()
    first.save(buffer, kind, save_all=bool(others), append_images=others, **options)
    return buffer.getvalue()


def scan(*pages, kind="TIFF"):
    """A file with one line of text on each page."""
    return image_file(*map(picture, pages), kind=kind, resolution=300)
