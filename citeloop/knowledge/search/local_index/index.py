"""Brings this host's search index up to the catalogue, one process at a time."""

import contextlib
import logging
import shutil
import threading
from pathlib import Path

from filelock import FileLock, Timeout

from citeloop.errors import UnavailableError
from citeloop.knowledge.search.local_index.folder import MANIFEST, IndexFolder
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

FORMAT = 3
"""In the folder's name. Raise it when the files, or the terms of a text, change."""

LOCK_TIMEOUT = 120.0


class LocalSearchIndex:
    def __init__(self, settings: Settings, store: KnowledgeStore) -> None:
        self._root = settings.home / "mirrors"
        self._name = settings.knowledge_base
        self._store = store
        self._lock = threading.Lock()
        self._latest: tuple[CatalogueSnapshot, SearchSnapshot] | None = None

    def latest(self) -> tuple[CatalogueSnapshot, SearchSnapshot]:
        """The newest catalogue, and a search snapshot of exactly its documents."""
        snapshot = self._store.catalogue.latest()
        known = self._latest
        if known and known[1].files is snapshot.files:
            return snapshot, known[1]
        if not self._lock.acquire(timeout=LOCK_TIMEOUT):
            raise self._busy()
        try:
            # A snapshot that another thread made meanwhile is newer than this call.
            made = None if self._latest is known else self._latest
            if made is None or made[0].generation < snapshot.generation:
                reused = self._latest and self._latest[1].reused_for(snapshot.files)
                made = self._latest = (snapshot, reused) if reused else self._catch_up()
            return made
        finally:
            self._lock.release()

    def _catch_up(self) -> tuple[CatalogueSnapshot, SearchSnapshot]:
        folder = self._root / f"{self._name}.{self._store.catalogue.identity}.v{FORMAT}"
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock", timeout=LOCK_TIMEOUT):
                if not folder.exists():
                    self._remove_others()
                try:
                    return self._update(folder)
                except (OSError, ValueError) as error:  # tantivy raises ValueError for everything.
                    logger.warning("The search cache is damaged (%s). Building it again.", error)
                    (folder / MANIFEST).unlink(missing_ok=True)
                    return self._update(folder)
        except Timeout:
            raise self._busy() from None
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"Cannot write the search cache in {self._root} ({error}). "
                "Free some disk space, or set CITELOOP_HOME to a folder that can be written.",
                code="cache_unwritable",
            ) from error

    def _remove_others(self) -> None:
        """Those of a store that was erased, or of another format, still hold the documents."""
        for other in filter(Path.is_dir, self._root.glob(f"{self._name}.*")):
            with contextlib.suppress(Timeout), FileLock(f"{other}.lock", timeout=0):
                shutil.rmtree(other, ignore_errors=True)

    def _busy(self) -> UnavailableError:
        return UnavailableError(
            f"The search cache in {self._root} has been locked for {LOCK_TIMEOUT:g} s. Wait if "
            "the index is large. Otherwise, end the stopped process that holds its .lock file.",
            code="cache_busy",
            retry_after=5,
        )

    def _update(self, folder: Path) -> tuple[CatalogueSnapshot, SearchSnapshot]:
        # Read under the lock, or an older catalogue could undo another process's work.
        snapshot = self._store.catalogue.latest()
        while True:
            local = IndexFolder(folder).update(snapshot.files, self._store)
            lost = local.lost
            # A sweep can overtake a slow update. Then the newer catalogue no longer wants it.
            if lost and (newer := self._store.catalogue.latest()).files is not snapshot.files:
                snapshot = newer
                continue
            if lost:
                logger.error("Chroma has lost %d documents. Run `citeloop index --rebuild`.", lost)
            return snapshot, local
