"""What every embedder does, whichever runtime is under it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.surrogates import valid_unicode

Vectors = NDArray[np.float32]


class Embedder(ABC):
    """Thread-safe. Vectors have unit length, and text beyond `max_tokens` is cut off."""

    def __init__(self, spec: EncoderSpec) -> None:
        self.name = spec.name
        self._spec = spec

    @cached_property
    def dimensions(self) -> int:
        return len(self.embed_query(""))

    @cached_property
    def max_tokens(self) -> int:
        """The window less the prefix and the special tokens: the room that a document has."""
        return self._spec.window - self._empty_length

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """How much of `max_tokens` each text takes."""
        empty = self._empty_length
        return [length - empty for length in self._lengths(self._as_documents(texts))]

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._unit_vectors([self._spec.query_prefix + valid_unicode(text)])[0]
        return vector

    def embed_documents(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, self.dimensions), dtype=np.float32)
        return self._unit_vectors(self._as_documents(texts))

    @cached_property
    def _empty_length(self) -> int:
        return self._lengths(self._as_documents([""]))[0]

    def _as_documents(self, texts: Sequence[str]) -> list[str]:
        return [self._spec.document_prefix + valid_unicode(text) for text in texts]

    def _unit_vectors(self, texts: list[str]) -> Vectors:
        vectors = self._vectors(texts).astype(np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    @abstractmethod
    def _vectors(self, texts: list[str]) -> Vectors:
        """One row for each text, of any length."""

    @abstractmethod
    def _lengths(self, texts: list[str]) -> list[int]:
        """Each text's tokens, special ones included, with nothing cut off."""
