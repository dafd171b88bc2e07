"""One process's connection to a knowledge base. It gives out views, and no documents itself."""

from citeloop.access.rules_file import read_rules
from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import Owner
from citeloop.settings import Settings


class KnowledgeBase:
    """Blocking and thread-safe. It connects on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._backend = KnowledgeBackend(settings)
        self._idle: tuple[object, object, list[int]] | None = None

    def view(self, owner: Owner) -> KnowledgeView:
        return KnowledgeView(self._backend, owner)

    def idle_rules(self) -> list[int]:
        """The lines of the access rules with a pattern that matches no document."""
        if (rules := read_rules(self.settings)) is None:
            return []
        files = self._backend.store.catalogue.latest().files
        if not (self._idle and self._idle[0] is rules and self._idle[1] is files):
            self._idle = rules, files, rules.idle_lines(files.entries)
        return self._idle[2]

    def ping(self) -> None:
        self._backend.store.chroma.ping()

    def warm_up(self) -> None:
        """Pay now for what the first search would: imports, the embedder and the local index."""
        self._backend.embedder.embed_query("warm up")
        self._backend.local_index.latest()
