"""Brings this host's search index up to the catalogue, one process at a time.

`contents.json` is its manifest. That is absent while it and the keyword index could disagree,
so a process that dies there leaves a folder that the next one throws away.
"""

import contextlib
import logging
import os
import secrets
import shutil
import threading
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from citeloop.errors import UnavailableError
from citeloop.knowledge.search.local_index import text_pack
from citeloop.knowledge.search.local_index.chunk_index import ChunkIndex, ChunkWriter
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.search.local_index.text_pack import TextPack, TextSlot
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, FileTable
from citeloop.languages import ENGLISH, language_of
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

FORMAT = 1
"""In the folder's name. Raise it when the files, or the terms of a text, change."""

LOCK_TIMEOUT = 120.0


class _IndexManifest(BaseModel):
    pack: str = Field(default_factory=lambda: f"{secrets.token_hex(4)}.texts")
    slots: dict[int, TextSlot] = {}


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
                made = self._latest = self._catch_up()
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
                    (folder / "contents.json").unlink(missing_ok=True)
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
            local = _IndexFolder(folder).update(snapshot.files, self._store)
            lost = local.lost
            # A sweep can overtake a slow update. Then the newer catalogue no longer wants it.
            if lost and (newer := self._store.catalogue.latest()).files is not snapshot.files:
                snapshot = newer
                continue
            if lost:
                logger.error("Chroma has lost %d documents. Run `citeloop index --rebuild`.", lost)
            return snapshot, local


class _IndexFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._manifest_file = path / "contents.json"
        self._chunks = path / "chunks"
        if self._manifest_file.exists():
            self._manifest = _IndexManifest.model_validate_json(self._manifest_file.read_bytes())
            self._pack()  # Raises if it was cut short, which appending would hide.
        else:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(exist_ok=True)
            self._manifest = _IndexManifest()

    def update(self, files: FileTable, store: KnowledgeStore) -> SearchSnapshot:
        wanted = {text.key: text.index_id for text in files.texts.values()}
        if wanted.keys() != self._manifest.slots.keys() or not self._manifest_file.exists():
            with contextlib.closing(ChunkWriter(self._chunks)) as writer:
                self._drop(writer, wanted)
                self._fetch(writer, wanted, store)
                self._manifest_file.unlink(missing_ok=True)
                writer.commit()
                self._save()
        return SearchSnapshot(files, ChunkIndex(self._chunks), self._pack())

    def _pack(self) -> TextPack:
        return TextPack(self._path / self._manifest.pack, self._manifest.slots)

    def _drop(self, writer: ChunkWriter, wanted: Mapping[int, str]) -> None:
        slots = self._manifest.slots
        if not (gone := slots.keys() - wanted.keys()):
            return
        writer.remove(gone)
        for key in gone:
            del slots[key]
        live = sum(slot.end - slot.start for slot in slots.values())
        if (self._path / self._manifest.pack).stat().st_size > 1.25 * live:
            old, self._manifest = self._pack(), _IndexManifest()
            with (self._path / self._manifest.pack).open("wb") as file:
                self._manifest.slots = old.copy_to(file)

    def _fetch(self, writer: ChunkWriter, wanted: Mapping[int, str], store: KnowledgeStore) -> None:
        missing: dict[str, list[int]] = {}
        for key, index_id in wanted.items():
            if key not in self._manifest.slots:
                missing.setdefault(index_id, []).append(key)
        with (self._path / self._manifest.pack).open("ab") as file:
            for index_id, keys in missing.items():
                for key, content in store.contents(index_id, keys):
                    language = language_of(content.text) or ENGLISH
                    self._manifest.slots[key] = text_pack.append(file, content, language)
                    writer.add(key, content, language)
            file.flush()
            os.fsync(file.fileno())

    def _save(self) -> None:
        draft = self._manifest_file.with_suffix(".new")
        draft.write_text(self._manifest.model_dump_json())
        draft.replace(self._manifest_file)
        for pack in self._path.glob("*.texts"):
            if pack.name != self._manifest.pack:
                pack.unlink()
