"""Reads, chunks and embeds some pending files, then switches them in the catalogue.

The order of writes is vectors, contents, catalogue. The first two are named by what they hold, so
a batch that is killed or loses a race has changed nothing that a reader sees, and a second run
finds the work that the first one did.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath

from citeloop.errors import UnreadableFileError
from citeloop.inference.encoders import Embedder
from citeloop.knowledge.chunks import Chunk, split
from citeloop.knowledge.sources.folder import read_file, require_folder
from citeloop.knowledge.sources.mounts import require_mounted
from citeloop.knowledge.store.chroma import MissingCollectionError, slices
from citeloop.knowledge.store.contents import DocumentContent, StoredChunk
from citeloop.knowledge.store.keys import digest_of, key_of
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, Change, FileEntry, TextRef
from citeloop.knowledge.store.tables import read_tables, table_blobs
from citeloop.knowledge.sync.failures import failure_from, list_problems
from citeloop.knowledge.sync.ocr_turn import OcrTurn, UnfinishedBatch
from citeloop.knowledge.sync.plan import Batch, pipeline_hash_for
from citeloop.readers.extraction import Extraction
from citeloop.readers.ocr import OcrPostponed
from citeloop.readers.process import ReaderProcess
from citeloop.schemas import IndexResult
from citeloop.settings import Settings
from citeloop.settings.reading import MEGABYTE

_CHUNKS_PER_COMMIT = 512
_CHUNKS_PER_WRITE = 128
_SECONDS_PER_COMMIT = 2.0
_BYTES_PER_CHARACTER = 32
"""A generous guess at the memory that chunking and storing a text takes."""
_SECOND_NS = 10**9


class BatchObserver:
    """Follows a batch. It stops the batch by raising, and finished files stay finished."""

    def check(self) -> None:
        """Called between small steps."""

    def finished(self, done: int, path: str, chunks_embedded: int) -> None:
        """`done` files of the batch are searchable, `path` the last of them."""

    def working(self, done: int, path: str, detail: str) -> None:
        """How far a long file has come."""

    def recognised(self) -> None:
        """One more page is stored, and will not need OCR again."""


@dataclass
class _StagedWrites:
    """Work that the catalogue does not know yet."""

    entries: dict[str, FileEntry | None] = field(default_factory=dict)
    contents: dict[int, bytes] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    """What to embed, by the key of its vector."""
    since: float = field(default_factory=time.monotonic)


class BatchIndexer:
    def __init__(
        self,
        batch: Batch,
        store: KnowledgeStore,
        settings: Settings,
        embedder: Embedder,
        reader: ReaderProcess,
        observer: BatchObserver,
    ) -> None:
        self._batch, self._store, self._settings = batch, store, settings
        self._embedder, self._reader, self._observer = embedder, reader, observer
        self._staged = _StagedWrites()
        self._left = dict.fromkeys(file.path for file in batch.files)
        self._postponed: set[str] = set()
        self._page_keys: dict[int, list[int]] = {}
        self._embedded = 0

    def run(self, ocr_seconds: float) -> IndexResult:
        """A file that another sync changed meanwhile, or that a sweep overtook, is done again."""
        while True:
            self._seen = self._store.catalogue.wait_for_sweep()
            entries = self._seen.files.entries
            self._left = {p: None for p in self._left if p in entries and entries[p].pending}
            if not self._left:
                self._observer.finished(self._done, self._batch.files[-1].path, self._embedded)
                return self._result()
            if self._left.keys() <= self._postponed:
                raise UnfinishedBatch(self._embedded)
            assert self._seen.index_version is not None
            self._seen.index_version.require_embedder(self._embedder.name)
            self._index_id = self._seen.index_version.id
            self._pipeline_hash = pipeline_hash_for(self._index_id, self._settings)
            try:
                texts = self._store.texts(self._index_id)
                self._ocr = OcrTurn(texts, ocr_seconds, self._observer.recognised)
                self._index_pending()
            except MissingCollectionError:
                # A whole rebuild may have come and gone, and dropped this index version.
                if self._store.catalogue.latest().index_version == self._seen.index_version:
                    raise

    @property
    def _done(self) -> int:
        return len(self._batch.files) - len(self._left)

    def _index_pending(self) -> None:
        self._staged = _StagedWrites()
        long = []
        for path, key, extraction in self._extractions():
            chunks = split(extraction, self._embedder, self._observer.check)
            if len(chunks) > _CHUNKS_PER_WRITE:
                # A small file can unpack to a long text, and the others need not wait for it.
                long.append((path, key, extraction, chunks))
            else:
                self._stage(path, key, extraction, chunks)
            self._commit_if_due()
        self._commit()
        for document in long:
            self._stage(*document)
            self._commit()

    def _extractions(self) -> Iterator[tuple[str, int, Extraction]]:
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
                yield path, key, replace(old.extraction, tables=tables)
            elif extraction := self._extract(path, data):
                self._page_keys[key] = sorted(self._ocr.keys)
                yield path, key, extraction

    def _read(self, path: str) -> bytes | None:
        entry = self._seen.files.entries[path]
        try:
            if entry.upload is not None:
                return self._read_upload(entry.upload)
            _wait_for_clock_tick(entry.stamp)
            return read_file(self._settings.data, path, self._settings)
        except FileNotFoundError:
            self._staged.entries[path] = None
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
                self._observer.working(self._done, path, f"page {page:,} of {pages:,}")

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
        self._staged.entries[path] = entry.failed(self._pipeline_hash, failure)

    def _stage(self, path: str, key: int, extraction: Extraction, chunks: list[Chunk]) -> None:
        stored = []
        for chunk in chunks:
            vector = key_of(self._index_id, chunk.embedding_text)
            self._staged.texts[vector] = chunk.embedding_text
            stored.append(StoredChunk(chunk.start, chunk.end, chunk.page, chunk.heading, vector))
        content = DocumentContent.of(extraction, stored, self._page_keys[key])
        self._staged.contents[key] = content.model_dump_json(exclude_defaults=True).encode()
        self._staged.contents |= table_blobs(key, extraction.tables)
        entry = self._seen.files.entries[path]
        text = entry.text
        if not text or text.key != key:
            text = _describe(self._index_id, key, extraction)
        self._staged.entries[path] = replace(entry, pipeline_hash=self._pipeline_hash, text=text)

    def _commit_if_due(self) -> None:
        slow = time.monotonic() - self._staged.since > _SECONDS_PER_COMMIT
        if slow or len(self._staged.texts) >= _CHUNKS_PER_COMMIT:
            self._commit()

    def _commit(self) -> None:
        staged, self._staged = self._staged, _StagedWrites()
        if not staged.entries:
            return
        if gone := [path for path, entry in staged.entries.items() if entry is None]:
            seen = self._seen
            require_mounted(self._settings.data, seen.header.mounts, seen.files.texts, gone)
        last = next(reversed(staged.entries))
        self._embed(staged.texts, partial(self._observer.working, self._done, last))
        self._store.texts(self._index_id).put(staged.contents)
        self._observer.check()
        entries = self._store.catalogue.commit(partial(self._change, staged)).files.entries
        for path in staged.entries:
            if path not in entries or not entries[path].pending:
                del self._left[path]
        self._observer.finished(self._done, last, self._embedded)
        self._staged.since = time.monotonic()

    def _embed(self, texts: dict[int, str], report: Callable[[str], None]) -> None:
        vectors = self._store.vectors(self._index_id)
        present = set() if self._batch.force else vectors.present(list(texts))
        missing = [key for key in texts if key not in present]
        for count, keys in enumerate(slices(missing, _CHUNKS_PER_WRITE)):
            self._observer.check()
            if count:
                report(f"chunk {count * _CHUNKS_PER_WRITE:,} of {len(missing):,}")
            vectors.put(keys, self._embedder.embed_documents([texts[key] for key in keys]))
            self._embedded += len(keys)

    def _change(self, staged: _StagedWrites, now: CatalogueSnapshot) -> Change | None:
        seen = self._seen
        if now.header.sweeps != seen.header.sweeps or now.index_version != seen.index_version:
            return None
        untouched = {
            path: entry
            for path, entry in staged.entries.items()
            if now.files.entries.get(path) == seen.files.entries[path]
        }
        return Change(untouched)

    def _result(self) -> IndexResult:
        result = IndexResult(chunks_embedded=self._embedded)
        entries = self._seen.files.entries
        for path, before in self._batch.files:
            text = self._seen.files.texts.get(path)
            if path not in entries:
                result.removed += before is not None
            elif text and before is None:
                result.added += 1
            elif text and (before != text.key or self._batch.force):
                result.updated += 1
            elif text:
                result.unchanged += 1
        list_problems({p: entries[p] for p, _ in self._batch.files if p in entries}, result)
        return result


def _describe(index_id: str, key: int, extraction: Extraction) -> TextRef:
    return TextRef(
        index_id=index_id,
        key=key,
        version=extraction.version,
        characters=len(extraction.text),
        indexed_at=datetime.now(UTC),
        pages=extraction.pages,
        warnings=tuple(extraction.warnings),
        recognised_pages=tuple(extraction.recognised_pages),
        tables=len(extraction.tables),
    )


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
