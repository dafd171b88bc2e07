"""The collections of one knowledge base. This module alone knows their names."""

import contextlib
from collections.abc import Iterator, Sequence

from citeloop.knowledge.store.blobs import BLOB_INDEX, BlobStore
from citeloop.knowledge.store.catalogue import Catalogue
from citeloop.knowledge.store.chroma import Collection, HnswOptions, MissingCollectionError, connect
from citeloop.knowledge.store.contents import DocumentContent
from citeloop.knowledge.store.vectors import VectorStore
from citeloop.settings import Settings

_COSINE: HnswOptions = {"space": "cosine"}


class KnowledgeStore:
    def __init__(self, settings: Settings) -> None:
        self.chroma = connect(settings.chroma_url)
        # A knowledge base's name holds no dot, so no two of them can share a collection.
        self._prefix = f"{settings.knowledge_base}."
        self._opened: dict[str, Collection] = {}
        self.catalogue = Catalogue(self.chroma, f"{self._prefix}catalogue")

    def memories(self) -> Collection:
        return self.chroma.create(f"{self._prefix}memories", _COSINE)

    def uploads(self) -> BlobStore:
        return BlobStore(self.chroma.create(f"{self._prefix}uploads", BLOB_INDEX))

    def texts(self, index_id: str) -> BlobStore:
        return BlobStore(self._open(f"texts-{index_id}"))

    def vectors(self, index_id: str) -> VectorStore:
        return VectorStore(self._open(f"vectors-{index_id}"))

    def contents(self, index_id: str, keys: Sequence[int]) -> Iterator[tuple[int, DocumentContent]]:
        """Those of `keys` that are there."""
        with contextlib.suppress(MissingCollectionError):
            for key, data in self.texts(index_id).get(keys):
                yield key, DocumentContent.model_validate_json(data)

    def create_index_version(self, index_id: str) -> None:
        self.chroma.create(f"{self._prefix}texts-{index_id}", BLOB_INDEX)
        self.chroma.create(f"{self._prefix}vectors-{index_id}", _COSINE)

    def drop_index_version(self, index_id: str) -> None:
        for name in (f"texts-{index_id}", f"vectors-{index_id}"):
            self._opened.pop(name, None)
            with contextlib.suppress(MissingCollectionError):
                self.chroma.delete_collection(self._prefix + name)

    def _open(self, name: str) -> Collection:
        """An index version's id is never used twice, so its handles cannot go stale."""
        if (collection := self._opened.get(name)) is None:
            collection = self._opened[name] = self.chroma.open(self._prefix + name)
        return collection
