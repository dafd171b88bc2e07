"""A multilingual embedder whose vectors can be compared with those of the English one.

Two models' vectors mean nothing to each other. But both lay English words out in much the same
shape, so a rotation that is fitted on those words carries one space into the other (orthogonal
Procrustes). A rotation keeps every cosine, so the multilingual model loses nothing of its own,
and a question in any language can be put to an index that the English model made.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from citeloop.inference.encoders.embedder import Embedder, Vectors
from citeloop.inference.encoders.onnx_embedder import OnnxEmbedder
from citeloop.inference.encoders.onnx_files import TOKENIZER
from citeloop.inference.encoders.spec import EncoderSpec

_ANCHORS = 3000
"""Words to fit on. With 1,000, search across languages is 0.03 worse in nDCG."""
_WHOLE_WORD = re.compile("▁([a-z]{4,})")


class RotatedEmbedder(OnnxEmbedder):
    def __init__(self, spec: EncoderSpec, folder: Path, rotation: Path) -> None:
        super().__init__(spec, folder)
        self._rotation: Vectors = np.load(rotation)

    def _vectors(self, texts: list[str]) -> Vectors:
        return super()._vectors(texts) @ self._rotation


def write_rotation(spec: EncoderSpec, folder: Path, english: Embedder, target: Path) -> None:
    words = _anchors(folder / TOKENIZER, english)
    ours, theirs = (
        _centred(embedder.embed_documents(words))
        for embedder in (OnnxEmbedder(spec, folder), english)
    )
    left, _, right = np.linalg.svd(ours.T @ theirs, full_matrices=False)
    with target.open("wb") as file:
        np.save(file, (left @ right).astype(np.float32))


def _anchors(tokenizer: Path, english: Embedder) -> Sequence[str]:
    """The commonest words of the multilingual vocabulary that the English one has too."""
    pieces = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    matches = (_WHOLE_WORD.fullmatch(piece) for piece, _ in sorted(pieces, key=lambda p: -p[1]))
    words = [match[1] for match in matches if match]
    counted = zip(words, english.count_tokens(words), strict=True)
    return [word for word, tokens in counted if tokens == 1][:_ANCHORS]


def _centred(vectors: Vectors) -> Vectors:
    centred: Vectors = vectors - vectors.mean(axis=0)
    return centred
