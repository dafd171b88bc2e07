"""Brings the mirror up to the catalogue, one process at a time.

`contents.json` says what the mirror holds. It is absent while the index and it could disagree,
so a process that dies there leaves a mirror that the next one throws away.
"""

import contextlib
import logging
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
from citeloop.knowledge.search.local_index.languages import ENGLISH, language_of
from citeloop.knowledge.search.local_index.text_pack import Slot, TextPack
from citeloop.knowledge.search.local_index.view import View
from citeloop.knowledge.store.layout import Store
from citeloop.knowledge.store.records import Files, Snapshot
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

FORMAT = 1
"""In the folder's name. Raise it when the files, or the terms of a text, change."""

LOCK_PATIENCE = 120.0


class _Contents(BaseModel):
    pack: str = Field(default_factory=lambda: f"{secrets.token_hex(4)}.texts")
    slots: dict[int, Slot] = {}


class Mirror:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._root = settings.home / "mirrors"
        self._name = settings.knowledge_base
        self._store = store
        self._lock = threading.Lock()
        self._latest: tuple[Snapshot, View] | None = None

    def latest(self) -> tuple[Snapshot, View]:
        """The newest catalogue, and a view of exactly its documents."""
        snapshot = self._store.catalogue.latest()
        known = self._latest
        if known and known[1].files is snapshot.files:
            return snapshot, known[1]
        if not self._lock.acquire(timeout=LOCK_PATIENCE):
            raise self._busy()
        try:
            # A view that another thread made meanwhile is newer than this call.
            if self._latest is known or not self._covers(snapshot):
                self._latest = self._catch_up()
            assert self._latest is not None
            return self._latest
        finally:
            self._lock.release()

    def _covers(self, snapshot: Snapshot) -> bool:
        return self._latest is not None and self._latest[0].generation >= snapshot.generation

    def _catch_up(self) -> tuple[Snapshot, View]:
        folder = self._root / f"{self._name}.{self._store.catalogue.identity}.v{FORMAT}"
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock", timeout=LOCK_PATIENCE):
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
            f"The search cache in {self._root} has been locked for {LOCK_PATIENCE:g} s. Wait if "
            "the index is large. Otherwise, end the stopped process that holds its .lock file.",
            code="cache_busy",
            retry_after=5,
        )

    def _update(self, folder: Path) -> tuple[Snapshot, View]:
        # Read under the lock, or an older catalogue could undo another process's work.
        snapshot = self._store.catalogue.latest()
        while True:
            view = _Folder(folder).update(snapshot.files, self._store)
            lost = view.lost
            # A sweep can overtake a slow update. Then the newer catalogue no longer wants it.
            if lost and (newer := self._store.catalogue.latest()).files is not snapshot.files:
                snapshot = newer
                continue
            if lost:
                logger.error("Chroma has lost %d documents. Run `citeloop index --rebuild`.", lost)
            return snapshot, view


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._list = path / "contents.json"
        self._chunks = path / "chunks"
        if self._list.exists():
            self._held = _Contents.model_validate_json(self._list.read_bytes())
            self._pack()  # Raises if it was cut short, which appending would hide.
        else:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(exist_ok=True)
            self._held = _Contents()

    def update(self, files: Files, store: Store) -> View:
        wanted = {text.key: text.space for text in files.texts.values()}
        if wanted.keys() != self._held.slots.keys() or not self._list.exists():
            with contextlib.closing(ChunkWriter(self._chunks)) as writer:
                self._drop(writer, wanted)
                self._fetch(writer, wanted, store)
                self._list.unlink(missing_ok=True)
                writer.commit()
                self._save()
        return View(files, ChunkIndex(self._chunks), self._pack())

    def _pack(self) -> TextPack:
        return TextPack(self._path / self._held.pack, self._held.slots)

    def _drop(self, writer: ChunkWriter, wanted: Mapping[int, str]) -> None:
        slots = self._held.slots
        if not (gone := slots.keys() - wanted.keys()):
            return
        writer.remove(gone)
        for key in gone:
            del slots[key]
        live = sum(slot.end - slot.start for slot in slots.values())
        if (self._path / self._held.pack).stat().st_size > 1.25 * live:
            old, self._held = self._pack(), _Contents()
            with (self._path / self._held.pack).open("wb") as file:
                self._held.slots = old.copy_to(file)

    def _fetch(self, writer: ChunkWriter, wanted: Mapping[int, str], store: Store) -> None:
        missing: dict[str, list[int]] = {}
        for key, space in wanted.items():
            if key not in self._held.slots:
                missing.setdefault(space, []).append(key)
        with (self._path / self._held.pack).open("ab") as file:
            for space, keys in missing.items():
                for key, content in store.contents(space, keys):
                    language = language_of(content.text) or ENGLISH
                    self._held.slots[key] = text_pack.append(file, content, language)
                    writer.add(key, content, language)
            text_pack.make_durable(file)

    def _save(self) -> None:
        draft = self._list.with_suffix(".new")
        draft.write_text(self._held.model_dump_json())
        draft.replace(self._list)
        for pack in self._path.glob("*.texts"):
            if pack.name != self._held.pack:
                pack.unlink()
