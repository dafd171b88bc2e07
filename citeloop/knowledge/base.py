"""One process's connection to a knowledge base. It gives out views, and no documents itself."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

from citeloop.access.rules_file import read_rules
from citeloop.errors import CiteloopError
from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import Owner
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 2
_REST_PER_WORK = 4
"""During a long sync, following it takes at most a fifth of a core."""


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
        self._backend.embedders.main.embed_query("warm up")
        self._backend.local_index.latest()

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Keep this host's keyword index up to date in the background, so that no search waits."""
        stopped = threading.Event()
        threading.Thread(target=self._follow, args=[stopped], name="follow", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _follow(self, stopped: threading.Event) -> None:
        pause = 0.0
        while not stopped.wait(pause):
            began = time.monotonic()
            try:
                self._backend.local_index.latest()
            except CiteloopError as error:  # A search meets the same error, and reports it.
                logger.debug("The keyword index is not up to date: %s", error)
            pause = max(_SECONDS_BETWEEN_LOOKS, _REST_PER_WORK * (time.monotonic() - began))
