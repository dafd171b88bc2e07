"""The default embedder, on ONNX Runtime."""

from pathlib import Path

import numpy as np

from citeloop.inference.encoders.embedder import Embedder, Vectors
from citeloop.inference.encoders.onnx_encoder import OnnxEncoder
from citeloop.inference.encoders.spec import EncoderSpec


class OnnxEmbedder(Embedder):
    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        super().__init__(spec)
        self._encoder = OnnxEncoder(spec.source, folder)

    def _lengths(self, texts: list[str]) -> list[int]:
        return [len(self._encoder.tokenizer.encode(text)) for text in texts]

    def _vectors(self, texts: list[str]) -> Vectors:
        return np.stack(self._encoder.map(self._vector, texts))

    def _vector(self, text: str) -> Vectors:
        ids = self._encoder.tokenizer.encode(text).ids
        # Cut the text, and keep the closing token.
        del ids[self._spec.window - 1 : -1]
        states = self._encoder.run(ids, [0] * len(ids))
        if states.ndim == 1:  # The graph has pooled already.
            return states
        vector: Vectors = states[0] if self._spec.pooling == "cls" else states.mean(axis=0)
        return vector
