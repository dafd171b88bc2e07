"""Pictures of text, such as scans, faxes and screenshots. Each page of a TIFF is a page."""

import io
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image, ImageStat, UnidentifiedImageError

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.errors import corrupt
from citeloop.readers.input_file import InputFile
from citeloop.readers.ocr import RecognisedPage, recognise
from citeloop.readers.ocr.recogniser import SCALE
from citeloop.readers.page_ranges import named_pages
from citeloop.readers.pdf.layout import recognised_blocks

# Left to itself, Pillow would try dozens of formats on the bytes.
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP")
_MOST_MEGAPIXELS = 150
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, TypeError)


def read(file: InputFile) -> Iterator[Block]:
    if not file.settings.ocr:
        raise UnreadableFileError(
            "It is an image. Set CITELOOP_OCR=true to read it.", code="no_text"
        )
    pages, damaged = [], []
    with open_image(file.data) as image:
        total = count_pages(image)
        for number in range(1, total + 1):
            try:
                pages.append(_read_page(file, image, number))
            except _DAMAGE:
                pages.append(RecognisedPage(lines=[], width=0, height=0))
                damaged.append(number)
            yield blocks.PagesRead(number, total)
    if len(damaged) == total:
        raise corrupt("the picture cannot be decoded")
    if not any(page.lines for page in pages):
        raise UnreadableFileError(
            "It is an image in which OCR found no text. List it in .citeloopignore to hide it.",
            code="no_text",
        )
    yield from recognised_blocks(pages)
    if damaged:
        yield blocks.ReadWarning(f"Damage hides the text of {named_pages(damaged)}.")


def open_image(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise _too_large() from None
    except UnidentifiedImageError:
        raise corrupt("the picture cannot be decoded") from None


def count_pages(image: Image.Image) -> int:
    """In other formats, further frames are an animation or a preview."""
    total = 1
    while image.format == "TIFF":
        try:
            image.seek(total)
        except EOFError:
            break
        except _DAMAGE:
            return total + 1
        total += 1
    return total


def _read_page(file: InputFile, image: Image.Image, number: int) -> RecognisedPage:
    size = turn_to_page(image, number)
    return recognise(file, number, size, partial(render, image, size))


def turn_to_page(image: Image.Image, number: int) -> tuple[float, float]:
    """Gives the page's size in points."""
    image.seek(number - 1)
    if image.width * image.height > _MOST_MEGAPIXELS * 10**6:
        raise _too_large()
    # Stated resolutions are often wrong, so only their ratio is used: a fax's pixels are oblong.
    across, down = map(float, image.info.get("dpi", (1, 1)))
    stretch = across / down if across > 0 < down and 1 / 4 < across / down < 4 else 1
    return image.width * max(1 / stretch, 1) / SCALE, image.height * max(stretch, 1) / SCALE


def render(
    image: Image.Image, size: tuple[float, float], scale: float, in_colour: bool = False
) -> Image.Image:
    width, height = (max(round(side * scale), 1) for side in size)
    mode = "RGB" if in_colour and Image.getmodebase(image.mode) != "L" else "L"
    return _opaque(image, mode).resize((width, height), Image.Resampling.LANCZOS)


def _opaque(image: Image.Image, mode: str) -> Image.Image:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        # Pillow would clip these to 255, which leaves a white page.
        deep = image.convert("F")
        brightest = float(np.asarray(deep).max()) or 1
        return deep.point(lambda value: value * (255 / brightest)).convert("L")
    if not image.has_transparency_data:
        return image.convert(mode)
    image = image.convert("RGBA")
    grey, alpha = image.convert("LA").split()
    is_light = alpha.getbbox() and ImageStat.Stat(grey, alpha).extrema[0][0] > 160
    ground = Image.new(mode, image.size, "black" if is_light else "white")
    return Image.composite(image.convert(mode), ground, alpha)


def _too_large() -> UnreadableFileError:
    return UnreadableFileError(
        f"It is too large: over {_MOST_MEGAPIXELS} megapixels. Save it at a lower resolution.",
        code="too_large",
    )
