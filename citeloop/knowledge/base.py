"""One process's connection to a knowledge base. Callers read it through a view.

Chroma's client, tantivy and the embedder are imported on first use, off the start-up path.
"""

import threading
from typing import TYPE_CHECKING

from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import (
    Owner,
)
from citeloop.settings import Settings

if TYPE_CHECKING:
    from chromadb.api.models.Collection import Collection

    from citeloop.inference.encoders import Embedder
    from citeloop.knowledge.search.local_index.updates import Mirror
    from citeloop.knowledge.store.layout import Store


class KnowledgeBase:
    """Blocking and thread-safe. It connects on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._parts: tuple[Store, Mirror] | None = None

    @property
    def embedder(self) -> "Embedder":
        from citeloop.inference.encoders import load_embedder

        return load_embedder(self.settings)

    @property
    def store(self) -> "Store":
        return self._open()[0]

    @property
    def local_index(self) -> "Mirror":
        return self._open()[1]

    def view(self, owner: Owner) -> KnowledgeView:
        return KnowledgeView(self, owner)

    def ping(self) -> None:
        self.store.chroma.ping()

    def warm_up(self) -> None:
        """Pay now for what the first search would: imports, the embedder and the mirror."""
        self.embedder.embed_query("warm up")
        self.local_index.latest()

    def collection(self, name: str) -> "Collection":
        """A cosine collection of this knowledge base. Its calls raise Citeloop's errors."""
        return self.store.cosine_collection(name)

    def _open(self) -> tuple["Store", "Mirror"]:
        with self._lock:
            if self._parts is None:
                from citeloop.knowledge.search.local_index.updates import Mirror
                from citeloop.knowledge.store.layout import Store

                store = Store(self.settings)
                self._parts = store, Mirror(self.settings, store)
            return self._parts
