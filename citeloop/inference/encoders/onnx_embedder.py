"""The default embedder, on ONNX Runtime."""

from pathlib import Path

import numpy as np

from citeloop.inference.encoders.card import EncoderCard
from citeloop.inference.encoders.embedder import Embedder, Vectors
from citeloop.inference.encoders.network import Network


class OnnxEmbedder(Embedder):
    def __init__(self, card: EncoderCard, folder: Path) -> None:
        super().__init__(card)
        self._network = Network(card.source, folder)

    def _lengths(self, texts: list[str]) -> list[int]:
        return [len(self._network.tokenizer.encode(text)) for text in texts]

    def _vectors(self, texts: list[str]) -> Vectors:
        return np.stack(self._network.map(self._vector, texts))

    def _vector(self, text: str) -> Vectors:
        ids = self._network.tokenizer.encode(text).ids
        # Cut the text, and keep the closing token.
        del ids[self._card.window - 1 : -1]
        states = self._network.run(ids, [0] * len(ids))
        if states.ndim == 1:  # The graph has pooled already.
            return states
        vector: Vectors = states[0] if self._card.pooling == "cls" else states.mean(axis=0)
        return vector
