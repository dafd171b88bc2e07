"""An index version's vectors. A row is a key and a vector: contents say where its text stands."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from citeloop.knowledge.store.chroma import (
    ROWS_PER_REQUEST,
    ChromaRefusedError,
    Collection,
    all_ids,
    slices,
)

Vector = NDArray[np.float32]


class VectorStore:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def put(self, keys: Sequence[int], vectors: Vector) -> None:
        self._collection.upsert(_ids(keys), vectors)

    def present(self, keys: Sequence[int]) -> set[int]:
        found = (self._collection.get(_ids(some), include=[]) for some in slices(keys))
        return {int(row) for rows in found for row in rows["ids"]}

    def get(self, keys: Sequence[int]) -> dict[int, Vector]:
        vectors: dict[int, Vector] = {}
        for some in slices(keys):
            found = self._collection.get(_ids(some), include=["embeddings"])
            rows = np.asarray(found["embeddings"], dtype=np.float32)
            vectors.update(zip(map(int, found["ids"]), rows, strict=True))
        return vectors

    def all_keys(self) -> set[int]:
        return set(map(int, all_ids(self._collection)))

    def delete(self, keys: Sequence[int]) -> None:
        for some in slices(keys):
            self._collection.delete(_ids(some))

    def nearest_among(self, query: Vector, n: int, keys: Sequence[int]) -> dict[int, float]:
        """At least the `n` nearest of `keys`."""
        found: dict[int, float] = {}
        for some in slices(keys, 10 * ROWS_PER_REQUEST):
            try:
                found |= self.nearest(query, n, _ids(some))
            except ChromaRefusedError:
                # One unknown id fails the whole query, and a sweep may just have taken one.
                if left := self.present(some):
                    found |= self.nearest(query, n, _ids(left))
        return found

    def nearest(self, query: Vector, n: int, ids: list[str] | None = None) -> dict[int, float]:
        """The `n` nearest rows with their cosines, among `ids` if they are given."""
        found = self._collection.query(query, ids=ids, n_results=n, include=["distances"])
        rows = zip(found["ids"][0], (found["distances"] or [[]])[0], strict=True)
        return {int(row): 1 - distance for row, distance in rows}


def _ids(keys: Iterable[int]) -> list[str]:
    return list(map(str, keys))
