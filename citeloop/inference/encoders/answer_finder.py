"""The answer finder: a RoBERTa that marks the words of a passage which answer a question."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from citeloop.inference.encoders.onnx_encoder import OnnxEncoder
from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.surrogates import valid_unicode

_LONGEST_ANSWER_TOKENS = 30


class FoundAnswer(NamedTuple):
    text: str
    margin: float
    """In logits, how much likelier this is than that the passage has no answer."""


class AnswerFinder:
    """Thread-safe, and English only."""

    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        self._encoder = OnnxEncoder(spec.source, folder, max_tokens=spec.window)

    def find(self, question: str, passage: str) -> FoundAnswer:
        tokenizer = self._encoder.tokenizer
        [encoding] = tokenizer.encode_batch([(_as_text(question), _as_text(passage))])
        ids = list(encoding.ids)
        logits = self._encoder.run(ids, [0] * len(ids))
        # The tokens are <s> question </s></s> passage </s>, and marking <s> means "no answer".
        first = ids.index(ids[-1]) + 2
        starts, ends = logits[first:-1].T
        spans = np.triu(np.tri(len(starts), k=_LONGEST_ANSWER_TOKENS - 1, dtype=bool))
        scores = np.where(spans, np.add.outer(starts, ends), -np.inf)
        start, end = divmod(int(scores.argmax()), len(starts))
        text = tokenizer.decode(ids[first + start : first + end + 1]).strip()
        return FoundAnswer(text, float(scores[start, end] - logits[0].sum()))


def _as_text(text: str) -> str:
    """Never empty, and with no `</s>` that the tokenizer would take for its own."""
    return valid_unicode(text).replace("</s>", "</ s>") or " "
