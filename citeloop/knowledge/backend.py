"""What lies behind every view of one knowledge base. Nothing outside this package gets it.

Chroma's client, tantivy and the embedder are imported on first use, off the start-up path.
"""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from citeloop.knowledge.readable import ReadableParts
from citeloop.settings import Settings

if TYPE_CHECKING:
    from citeloop.knowledge.embedders import Embedders
    from citeloop.knowledge.search.local_index.index import LocalSearchIndex
    from citeloop.knowledge.store.knowledge_store import KnowledgeStore


class KnowledgeBackend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.readable = ReadableParts()
        self._lock = threading.Lock()
        self._parts: tuple[KnowledgeStore, LocalSearchIndex] | None = None

    @cached_property
    def embedders(self) -> "Embedders":
        from citeloop.knowledge.embedders import Embedders

        return Embedders(self.settings)

    @property
    def store(self) -> "KnowledgeStore":
        return self._open()[0]

    @property
    def local_index(self) -> "LocalSearchIndex":
        return self._open()[1]

    def _open(self) -> tuple["KnowledgeStore", "LocalSearchIndex"]:
        with self._lock:
            if self._parts is None:
                from citeloop.knowledge.search.local_index.index import LocalSearchIndex
                from citeloop.knowledge.store.knowledge_store import KnowledgeStore

                store = KnowledgeStore(self.settings)
                self._parts = store, LocalSearchIndex(self.settings, store)
            return self._parts
