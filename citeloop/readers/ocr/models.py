"""RapidOCR's two models: one finds the runs of text in an image, and one reads a run."""

import os
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

LINE_HEIGHT = 48
"""In pixels, as the model that reads was trained."""

_DETECTION_PIXELS = 1_300_000
"""About 115 dpi on a sheet of A4. Finding text takes less detail than reading it."""
_DETECTION_STRIDE = 32
_MOST_RUNS = 5000


class Reading(NamedTuple):
    text: str
    confidence: float
    centres: list[float]
    """Where each character but the spaces stands, as a share of the run's length."""


def find_runs(image: Image.Image) -> NDArray[np.float64]:
    """The four corners of each run, clockwise."""
    scale = min((_DETECTION_PIXELS / (image.width * image.height)) ** 0.5, 1.5)
    width, height = (max(round(side * scale), 1) for side in image.size)
    # The model misses text that touches the edge, and distorts sides that it has to round.
    margin = _DETECTION_STRIDE // 2
    sides = (side + 2 * margin + -side % _DETECTION_STRIDE for side in (width, height))
    sheet = Image.new("L", (next(sides), next(sides)), "white")
    sheet.paste(image.resize((width, height), Image.Resampling.LANCZOS), (margin, margin))
    boxes = _engine()(np.asarray(sheet.convert("RGB"))).boxes
    return np.empty((0, 4, 2)) if boxes is None else (np.asarray(boxes, float) - margin) / scale


def read_run(run: Image.Image) -> Reading:
    result = _engine().recognize_txt([np.asarray(run.convert("RGB"))])
    places = result.word_results[0]
    columns = [column for word in places.word_cols for column in word]
    centres = [(column + 0.5) / places.line_txt_len for column in columns]
    return Reading(result.txts[0].strip(), float(result.scores[0]), centres)


@cache
def _engine() -> Any:
    # The runtime reports to Microsoft as it starts, before its API could forbid that.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"
    return RapidOCR(
        params={
            # Given no paths, RapidOCR would download a model that it found missing or changed.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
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
