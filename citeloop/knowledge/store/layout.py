"""The collections of one knowledge base. This module alone knows their names."""

import contextlib
from collections.abc import Iterator, Sequence

from chromadb.api.collection_configuration import CreateHNSWConfiguration
from chromadb.api.models.Collection import Collection

from citeloop.knowledge.store.blobs import SHELF_INDEX, Shelf
from citeloop.knowledge.store.catalogue import Catalogue
from citeloop.knowledge.store.chroma import MissingCollectionError, connect
from citeloop.knowledge.store.contents import Content
from citeloop.knowledge.store.vectors import QueryVectors, Vectors
from citeloop.settings import Settings

_COSINE: CreateHNSWConfiguration = {"space": "cosine"}


class Store:
    def __init__(self, settings: Settings) -> None:
        self.chroma = connect(settings.chroma_url)
        # A knowledge base's name holds no dot, so no two of them can share a collection.
        self._prefix = f"{settings.knowledge_base}."
        self._opened: dict[str, Collection] = {}
        self.catalogue = Catalogue(self.chroma, f"{self._prefix}catalogue")

    def cosine_collection(self, name: str) -> Collection:
        return self.chroma.create(self._prefix + name, _COSINE)

    def uploads(self) -> Shelf:
        return Shelf(self.chroma.create(f"{self._prefix}uploads", SHELF_INDEX))

    def texts(self, space: str) -> Shelf:
        return Shelf(self._open(f"texts-{space}"))

    def vectors(self, space: str, query: QueryVectors | None = None) -> Vectors:
        return Vectors(self._open(f"vectors-{space}"), query)

    def contents(self, space: str, keys: Sequence[int]) -> Iterator[tuple[int, Content]]:
        """Those of `keys` that are there."""
        with contextlib.suppress(MissingCollectionError):
            for key, data in self.texts(space).get(keys):
                yield key, Content.model_validate_json(data)

    def create_space(self, space: str) -> None:
        self.chroma.create(f"{self._prefix}texts-{space}", SHELF_INDEX)
        self.cosine_collection(f"vectors-{space}")

    def drop_space(self, space: str) -> None:
        for name in (f"texts-{space}", f"vectors-{space}"):
            self._opened.pop(name, None)
            with contextlib.suppress(MissingCollectionError):
                self.chroma.delete_collection(self._prefix + name)

    def _open(self, name: str) -> Collection:
        """A space's name is never used twice, so its handles cannot go stale."""
        if (collection := self._opened.get(name)) is None:
            collection = self._opened[name] = self.chroma.open(self._prefix + name)
        return collection
