"""One process's connection to a knowledge base. It gives out views, and no documents itself."""

from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import Owner
from citeloop.settings import Settings


class KnowledgeBase:
    """Blocking and thread-safe. It connects on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._backend = KnowledgeBackend(settings)

    def view(self, owner: Owner) -> KnowledgeView:
        return KnowledgeView(self._backend, owner)

    def ping(self) -> None:
        self._backend.store.chroma.ping()

    def warm_up(self) -> None:
        """Pay now for what the first search would: imports, the embedder and the local index."""
        self._backend.embedder.embed_query("warm up")
        self._backend.local_index.latest()
