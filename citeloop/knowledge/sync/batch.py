"""Reads and chunks some pending files, and enters them in the catalogue. Keywords then find them.

The order of writes is blobs, catalogue. So a batch that is killed or loses a race has changed
nothing that a reader sees, and a second run finds the texts that the first one stored.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from citeloop.errors import UnreadableFileError
from citeloop.knowledge.chunks import split
from citeloop.knowledge.embedders import Embedders
from citeloop.knowledge.sources.folder import read_file, require_folder
from citeloop.knowledge.sources.mounts import require_mounted
from citeloop.knowledge.store.chroma import MissingCollectionError
from citeloop.knowledge.store.contents import DocumentContent, StoredChunk
from citeloop.knowledge.store.keys import digest_of, key_of, original_key
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import (
    CatalogueSnapshot,
    Change,
    FileEntry,
    IncomingText,
    TextRef,
)
from citeloop.knowledge.store.tables import read_tables, table_blobs
from citeloop.knowledge.sync.failures import failure_from, list_problems, list_refusal
from citeloop.knowledge.sync.observer import SyncObserver
from citeloop.knowledge.sync.ocr_turn import OcrTurn
from citeloop.knowledge.sync.plan import Batch, PlannedFile, pipeline_hash_for
from citeloop.knowledge.sync.slices import SliceCutter
from citeloop.readers.extraction import Extraction
from citeloop.readers.ocr import OcrPostponed
from citeloop.readers.process import ReaderProcess
from citeloop.schemas import IndexResult
from citeloop.settings import Settings
from citeloop.settings.reading import MEGABYTE

_SECONDS_PER_COMMIT = 2.0
_LONG_TEXT = 100_000
_BYTES_PER_CHARACTER = 32
"""A generous guess at the memory that chunking and storing a text takes."""
_SECOND_NS = 10**9


class BatchResult(IndexResult):
    scans: list[PlannedFile] = []  # noqa: RUF012 - Pydantic copies it.
    """The files that still need OCR. The counts are of the others."""

    def scans_of(self, batch: Batch) -> list[Batch]:
        rest = {"files": self.scans, "ocr": True, "is_small": False}
        return [batch.model_copy(update=rest)] if self.scans else []


@dataclass
class _StagedWrites:
    """Work that the catalogue does not know yet."""

    slices: SliceCutter = field(default_factory=SliceCutter)
    texts: dict[str, TextRef] = field(default_factory=dict)
    without_text: dict[str, FileEntry | None] = field(default_factory=dict)
    blobs: dict[int, bytes] = field(default_factory=dict)
    since: float = field(default_factory=time.monotonic)


class BatchReader:
    def __init__(
        self,
        batch: Batch,
        store: KnowledgeStore,
        settings: Settings,
        embedders: Embedders,
        reader: ReaderProcess,
        observer: SyncObserver,
    ) -> None:
        self._batch, self._store, self._settings = batch, store, settings
        self._embedders, self._reader, self._observer = embedders, reader, observer
        self._staged = _StagedWrites()
        self._left = dict.fromkeys(file.path for file in batch.files)
        self._postponed: set[str] = set()
        self._page_keys: dict[int, list[int]] = {}
        self._is_multilingual: dict[int, bool] = {}

    def run(self, ocr_seconds: float) -> BatchResult:
        """A file that another sync changed meanwhile, or that a sweep overtook, is done again."""
        while True:
            self._seen = self._store.catalogue.wait_for_sweep()
            entries = self._seen.files.entries
            self._left = {p: None for p in self._left if p in entries and entries[p].is_unread}
            if self._left.keys() <= self._postponed:
                self._observer.files_read(self._done, self._batch.files[-1].path)
                return self._result()
            assert self._seen.index_version is not None
            self._seen.index_version.require_embedder(self._embedders.main.name)
            self._index_id = self._seen.index_version.id
            self._pipeline_hash = pipeline_hash_for(self._index_id, self._settings)
            try:
                texts = self._store.texts(self._index_id)
                self._ocr = OcrTurn(texts, ocr_seconds, self._observer.recognised)
                self._read_pending()
            except MissingCollectionError:
                # A whole rebuild may have come and gone, and dropped this index version.
                if self._store.catalogue.latest().index_version == self._seen.index_version:
                    raise

    @property
    def _done(self) -> int:
        return len(self._batch.files) - len(self._left)

    def _read_pending(self) -> None:
        self._staged = _StagedWrites()
        long = []
        for document in self._extractions():
            if len(document[-1].text) > _LONG_TEXT:
                # A small file can unpack to a long text, and the others need not wait for it.
                long.append(document)
            else:
                self._stage(*document)
            if time.monotonic() - self._staged.since > _SECONDS_PER_COMMIT:
                self._commit()
        self._commit()
        for document in long:
            self._stage(*document)
            self._commit()

    def _extractions(self) -> Iterator[tuple[str, int, bytes, Extraction]]:
        """Each file that has text, with the key of its content. Known bytes are not parsed."""
        files: dict[str, tuple[int, bytes]] = {}
        for path in self._left:
            self._observer.check()
            if path not in self._postponed and (data := self._read(path)) is not None:
                # The extension can decide how the same bytes are read.
                suffix = PurePosixPath(path).suffix.lower()
                files[path] = key_of(self._pipeline_hash, suffix, digest_of(data)), data
        keys = list({key for key, _ in files.values()})
        stored = dict(self._store.contents(self._index_id, keys))
        for path, (key, data) in files.items():
            self._observer.check()
            old, texts = stored.get(key), self._store.texts(self._index_id)
            tables = read_tables(texts, key) if old and old.tables else []
            if old and len(tables) == old.tables:
                self._page_keys[key] = old.page_keys
                self._is_multilingual[key] = old.is_multilingual
                yield path, key, data, old.extraction(tables)
            elif extraction := self._extract(path, data):
                self._page_keys[key] = sorted(self._ocr.keys)
                yield path, key, data, extraction

    def _read(self, path: str) -> bytes | None:
        entry = self._seen.files.entries[path]
        try:
            if entry.upload is not None:
                return self._read_upload(entry.upload)
            _wait_for_clock_tick(entry.stamp)
            return read_file(self._settings.data, path, self._settings)
        except FileNotFoundError:
            self._staged.without_text[path] = None
        except UnreadableFileError as error:
            if error.code == "not_accessible":
                # A share that has dropped is no fault of its files, whose text must stay.
                require_folder((self._settings.data / path).parent)
            self._refuse(path, error)
        return None

    def _read_upload(self, key: int) -> bytes:
        for _, data in self._store.uploads().get([key]):
            return data
        raise UnreadableFileError("Chroma no longer holds it. Upload it again.", code="corrupt")

    def _extract(self, path: str, data: bytes) -> Extraction | None:
        def on_page(page: int, pages: int) -> None:
            self._observer.check()
            if not self._ocr.is_catching_up:
                self._observer.working(self._done, path, page, pages)

        name = PurePosixPath(path).name
        self._ocr.start_file()
        try:
            extraction = self._reader.extract(data, name, on_page, self._observer.check, self._ocr)
            _require_fits_memory(extraction, self._settings)
            return extraction
        except UnreadableFileError as error:
            self._refuse(path, error)
        except OcrPostponed:
            self._postponed.add(path)
        return None

    def _refuse(self, path: str, error: UnreadableFileError) -> None:
        failure = failure_from(error, self._settings)
        entry = self._seen.files.entries[path]
        self._staged.without_text[path] = entry.failed(self._pipeline_hash, failure)

    def _stage(self, path: str, key: int, data: bytes, extraction: Extraction) -> None:
        # A stored content never changes, so it must get the vectors that it names.
        embedder = self._embedders.for_document(extraction.text, self._is_multilingual.get(key))
        is_multilingual = embedder is not self._embedders.main
        # The models share a collection, and must not share the vector of a chunk.
        space = f"{self._index_id} {embedder.name}" if is_multilingual else self._index_id
        stored, texts = [], []
        for chunk in split(extraction, embedder, self._observer.check):
            vector = key_of(space, chunk.embedding_text)
            texts.append((vector, chunk.embedding_text))
            stored.append(StoredChunk(chunk.start, chunk.end, chunk.page, chunk.heading, vector))
        content = DocumentContent.of(extraction, stored, self._page_keys[key])
        content.is_multilingual = is_multilingual
        staged, text = self._staged, self._seen.files.entries[path].text
        staged.slices.add(path, texts, is_multilingual)
        staged.blobs[key] = content.model_dump_json(exclude_defaults=True).encode()
        staged.blobs |= table_blobs(key, extraction.tables)
        if self._settings.keep_originals and self._seen.files.entries[path].upload is None:
            staged.blobs[original_key(key)] = data
        is_known = text and text.key == key
        staged.texts[path] = text if text and is_known else content.describe(self._index_id, key)

    def _commit(self) -> None:
        staged, self._staged = self._staged, _StagedWrites()
        seen, changes = self._seen, dict(staged.without_text)
        if not (changes or staged.texts):
            return
        if gone := [path for path, entry in changes.items() if entry is None]:
            require_mounted(self._settings.data, seen.header.mounts, seen.files.texts, gone)
        blobs, slices = staged.slices.cut(self._store.vectors(self._index_id), self._batch.force)
        for path, text in staged.texts.items():
            incoming = IncomingText(text, self._pipeline_hash, slices[path])
            changes[path] = seen.files.entries[path].with_incoming(incoming)
        self._store.texts(self._index_id).put(staged.blobs | blobs)
        self._observer.check()
        entries = self._store.catalogue.commit(partial(self._change, changes)).files.entries
        for path in changes:
            if path not in entries or not entries[path].is_unread:
                del self._left[path]
        self._observer.files_read(self._done, next(reversed(changes)))
        self._staged.since = time.monotonic()

    def _change(
        self, changes: dict[str, FileEntry | None], now: CatalogueSnapshot
    ) -> Change | None:
        seen = self._seen
        if now.header.sweeps != seen.header.sweeps or now.index_version != seen.index_version:
            return None
        untouched = {
            path: entry
            for path, entry in changes.items()
            if now.files.entries.get(path) == seen.files.entries[path]
        }
        return Change(untouched)

    def _result(self) -> BatchResult:
        result = BatchResult(scans=[file for file in self._batch.files if file.path in self._left])
        for path, before in self._batch.files:
            if path in self._left:
                continue
            if (entry := self._seen.files.entries.get(path)) is None:
                result.removed += before is not None
            elif entry.refusal:
                list_refusal(path, entry.refusal, result)
            else:
                if text := entry.newest_text:
                    is_changed = before != text.key or self._batch.force
                    result.added += before is None
                    result.updated += before is not None and is_changed
                    result.unchanged += not is_changed
                list_problems({path: entry}, result)
        return result


def _require_fits_memory(extraction: Extraction, settings: Settings) -> None:
    """Chunking runs in the worker, where no limit of the reader's process holds it."""
    most = settings.parse_memory_mb * MEGABYTE // _BYTES_PER_CHARACTER
    if len(extraction.text) > most:
        raise UnreadableFileError(
            f"Its text is over {most:,} characters. Split it, or raise CITELOOP_PARSE_MEMORY_MB.",
            code="too_large",
        )


def _wait_for_clock_tick(stamp: str) -> None:
    """An edit within one tick of the file system's clock leaves the stamp as it is.

    Reading after that tick means that such an edit is read, and any later one is noticed.
    """
    changed = int(stamp.split()[-1])
    tick = 2 * _SECOND_NS if changed % _SECOND_NS == 0 else _SECOND_NS // 50
    if 0 < (wait := changed + tick - time.time_ns()) <= tick:
        time.sleep(wait / _SECOND_NS)
