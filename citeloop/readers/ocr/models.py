"""RapidOCR's two models: one finds the runs of text in an image, and one reads a run."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from citeloop.errors import UnreadableFileError

LINE_HEIGHT = 48
"""In pixels, as the model that reads was trained."""

_DETECTION_PIXELS = 1_300_000
"""About 115 dpi on a sheet of A4. Finding text takes less detail than reading it."""
_PIXELS_FOR_FINE_PRINT = 4_000_000
_FINE_PRINT = 12
"""The height of a run, in the pixels of the first look, at which others may have been missed."""
_MOST_ENLARGEMENT = 1.5
_DETECTION_STRIDE = 32
_MOST_RUNS = 5000


class Reading(NamedTuple):
    text: str
    confidence: float
    centres: list[float]
    """Where each character but the spaces stands, as a share of the run's length."""
    unread: float
    """The share of the ink that gave no character. An unknown script is skipped with confidence."""


def find_runs(image: Image.Image) -> NDArray[np.float64]:
    """The four corners of each run, clockwise."""
    for pixels in (_DETECTION_PIXELS, _PIXELS_FOR_FINE_PRINT):
        scale = min((pixels / (image.width * image.height)) ** 0.5, _MOST_ENLARGEMENT)
        boxes = _detect(image, scale)
        heights = np.linalg.norm(np.diff(boxes[:, :3], axis=1), axis=2).min(axis=1) * scale
        if scale >= 1 or not len(boxes) or np.median(heights) > _FINE_PRINT:
            break
    return boxes


def read_run(run: Image.Image) -> Reading:
    """`run` is grey, and `LINE_HEIGHT` high."""
    result = _engine().recognize_txt([np.asarray(run.convert("RGB"))])
    places = result.word_results[0]
    columns = [column for word in places.word_cols for column in word]
    centres = [(column + 0.5) / places.line_txt_len for column in columns]
    return Reading(result.txts[0].strip(), float(result.scores[0]), centres, _unread(run, centres))


def _unread(run: Image.Image, centres: list[float]) -> float:
    pixels = np.asarray(run, float)
    contrast = np.abs(pixels - np.median(pixels))
    # Underlines and dotted leaders lie below this band.
    band = contrast[round(0.35 * LINE_HEIGHT) : round(0.6 * LINE_HEIGHT)]
    is_unread = band.max(axis=0) > contrast.max() / 2
    inked = is_unread.sum()
    for centre in centres:
        x = round(centre * run.width)
        is_unread[max(x - LINE_HEIGHT // 2, 0) : x + LINE_HEIGHT // 2] = False
    return float(is_unread.sum() / max(inked, 1))


def _detect(image: Image.Image, scale: float) -> NDArray[np.float64]:
    width, height = (max(round(side * scale), 1) for side in image.size)
    # The model misses text that touches the edge, and distorts sides that it has to round.
    margin = _DETECTION_STRIDE // 2
    sides = (side + 2 * margin + -side % _DETECTION_STRIDE for side in (width, height))
    sheet = Image.new("L", (next(sides), next(sides)), "white")
    sheet.paste(image.resize((width, height), Image.Resampling.LANCZOS), (margin, margin))
    boxes = _engine()(np.asarray(sheet.convert("RGB"))).boxes
    return np.empty((0, 4, 2)) if boxes is None else (np.asarray(boxes, float) - margin) / scale


@cache
def _engine() -> Any:
    # The runtime reports to Microsoft as it starts, before its API could forbid that.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        from rapidocr import RapidOCR

        finder, reader = (
            Path(str(files("rapidocr")), "models", f"PP-OCRv6_{name}_small.onnx").resolve(True)
            for name in ("det", "rec")
        )
    except (ImportError, OSError) as error:
        raise UnreadableFileError(
            f"OCR could not start ({error}). Install Citeloop again, or set CITELOOP_OCR=false.",
            code="not_accessible",
        ) from error
    return RapidOCR(
        params={
            # Given no paths, RapidOCR would download a model that it found missing or changed.
            "Det.model_path": str(finder),
            "Rec.model_path": str(reader),
            "Det.limit_side_len": _DETECTION_STRIDE,
            "Det.max_candidates": _MOST_RUNS,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "Global.log_level": "error",
            "Global.return_word_box": True,
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
        }
    )
