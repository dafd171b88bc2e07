"""The entailment model, which tells whether one text follows from another."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from citeloop.inference.encoders.onnx_encoder import OnnxEncoder
from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.surrogates import valid_unicode

_SPECIAL_TOKEN = re.compile(r"\[(CLS|SEP|PAD|MASK|UNK)\]")


class Inference(NamedTuple):
    """Probabilities, which add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class EntailmentModel:
    """Thread-safe, and English only. A pair's result does not depend on the pairs beside it."""

    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        self._window = spec.window
        self._encoder = OnnxEncoder(spec.source, folder)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """One for each (premise, hypothesis). Past the window, the premise loses its end.

        A hypothesis is never cut, since its end could be what is false. One that leaves no
        room for a premise is neutral.
        """
        return self._encoder.map(self._infer, pairs)

    def _infer(self, pair: tuple[str, str]) -> Inference:
        encodings = self._encoder.tokenizer.encode_batch([_as_text(text) for text in pair])
        (start, *premise, separator), (_, *hypothesis, _) = (one.ids for one in encodings)
        room = self._window - len(hypothesis) - 3
        if room <= 0 or not premise or not hypothesis:
            return Inference(entailment=0, neutral=1, contradiction=0)
        ids = [start, *premise[:room], separator, *hypothesis, separator]
        odds = np.exp(self._encoder.run(ids, [0] * len(ids)).astype(float))
        return Inference(*(odds / odds.sum()).tolist())


def _as_text(text: str) -> str:
    """With a `[SEP]` of its own, a premise could seem to end early and bring its own hypothesis."""
    return _SPECIAL_TOKEN.sub(r"(\1)", valid_unicode(text))
