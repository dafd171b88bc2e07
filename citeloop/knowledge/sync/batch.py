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
from citeloop.knowledge.sources.mounts import require_mounted, unmounted
from citeloop.knowledge.store.chroma import MissingCollectionError, slices
from citeloop.knowledge.store.contents import Content, StoredChunk
from citeloop.knowledge.store.keys import digest_of, key_of
from citeloop.knowledge.store.layout import Store
from citeloop.knowledge.store.records import Change, Entry, Snapshot, Text
from citeloop.knowledge.sync.problems import list_problems, problem_from
from citeloop.knowledge.sync.work import Batch, Watcher, recipe_for
from citeloop.readers.extraction import Extraction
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


@dataclass
class _Staged:
    """Work that the catalogue does not know yet."""

    entries: dict[str, Entry | None] = field(default_factory=dict)
    contents: dict[int, bytes] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    """What to embed, by the key of its vector."""
    since: float = field(default_factory=time.monotonic)


class BatchRun:
    def __init__(
        self,
        batch: Batch,
        store: Store,
        settings: Settings,
        embedder: Embedder,
        reader: ReaderProcess,
        watcher: Watcher,
    ) -> None:
        self._batch, self._store, self._settings = batch, store, settings
        self._embedder, self._reader, self._watcher = embedder, reader, watcher
        self._staged = _Staged()
        self._left = dict.fromkeys(file.path for file in batch.files)
        self._embedded = 0

    def run(self) -> IndexResult:
        """A file that changed hands under a pass, or that a sweep overtook, gets another."""
        while True:
            self._seen = self._store.catalogue.unswept()
            entries = self._seen.files.entries
            self._left = {p: None for p in self._left if p in entries and entries[p].pending}
            if not self._left:
                self._watcher.finished(self._done, self._batch.files[-1].path, self._embedded)
                return self._result()
            assert self._seen.space is not None
            self._seen.space.require_embedder(self._embedder.name)
            self._space = self._seen.space.id
            self._recipe = recipe_for(self._space)
            try:
                self._pass()
            except MissingCollectionError:
                # A whole rebuild may have come and gone, and taken this pass's space with it.
                if self._store.catalogue.latest().space == self._seen.space:
                    raise

    @property
    def _done(self) -> int:
        return len(self._batch.files) - len(self._left)

    def _pass(self) -> None:
        self._staged = _Staged()
        long = []
        for path, key, extraction in self._extractions():
            chunks = split(extraction, self._embedder, self._watcher.check)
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
            self._watcher.check()
            if (data := self._read(path)) is not None:
                # The extension can decide how the same bytes are read.
                suffix = PurePosixPath(path).suffix.lower()
                files[path] = key_of(self._recipe, suffix, digest_of(data)), data
        keys = list({key for key, _ in files.values()})
        stored = {key: old.extraction for key, old in self._store.contents(self._space, keys)}
        for path, (key, data) in files.items():
            self._watcher.check()
            if extraction := stored.get(key) or self._extract(path, data):
                yield path, key, extraction

    def _read(self, path: str) -> bytes | None:
        entry = self._seen.files.entries[path]
        try:
            if entry.upload is not None:
                return self._read_upload(entry.upload)
            _outwait_timestamp(entry.stamp)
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
            self._watcher.check()
            self._watcher.working(self._done, path, f"page {page:,} of {pages:,}")

        name = PurePosixPath(path).name
        try:
            extraction = self._reader.extract(data, name, on_page, self._watcher.check)
            _require_room(extraction, self._settings)
            return extraction
        except UnreadableFileError as error:
            self._refuse(path, error)
            return None

    def _refuse(self, path: str, error: UnreadableFileError) -> None:
        """The old text goes: it would be passed off as the file's."""
        problem = problem_from(error, self._settings)
        entry = self._seen.files.entries[path]
        self._staged.entries[path] = replace(entry, recipe=self._recipe, text=None, problem=problem)

    def _stage(self, path: str, key: int, extraction: Extraction, chunks: list[Chunk]) -> None:
        stored = []
        for chunk in chunks:
            vector = key_of(self._space, chunk.embedding_text)
            self._staged.texts[vector] = chunk.embedding_text
            stored.append(StoredChunk(chunk.start, chunk.end, chunk.page, chunk.heading, vector))
        content = Content.of(extraction, stored)
        self._staged.contents[key] = content.model_dump_json(exclude_defaults=True).encode()
        entry = self._seen.files.entries[path]
        text = entry.text
        if not text or text.key != key:
            text = _describe(self._space, key, extraction)
        self._staged.entries[path] = replace(entry, recipe=self._recipe, text=text)

    def _commit_if_due(self) -> None:
        slow = time.monotonic() - self._staged.since > _SECONDS_PER_COMMIT
        if slow or len(self._staged.texts) >= _CHUNKS_PER_COMMIT:
            self._commit()

    def _commit(self) -> None:
        staged, self._staged = self._staged, _Staged()
        if not staged.entries:
            return
        if gone := [path for path, entry in staged.entries.items() if entry is None]:
            self._require_mounted(gone)
        last = next(reversed(staged.entries))
        self._embed(staged.texts, partial(self._watcher.working, self._done, last))
        self._store.texts(self._space).put(staged.contents)
        self._watcher.check()
        entries = self._store.catalogue.commit(partial(self._switch, staged)).files.entries
        for path in staged.entries:
            if path not in entries or not entries[path].pending:
                del self._left[path]
        self._watcher.finished(self._done, last, self._embedded)
        self._staged.since = time.monotonic()

    def _require_mounted(self, gone: list[str]) -> None:
        root = self._settings.data
        require_mounted(root)
        for share in unmounted(root, self._seen.header.mounts, gone):
            require_mounted(root / share.path)

    def _embed(self, texts: dict[int, str], report: Callable[[str], None]) -> None:
        vectors = self._store.vectors(self._space)
        present = set() if self._batch.force else vectors.present(list(texts))
        missing = [key for key in texts if key not in present]
        for count, keys in enumerate(slices(missing, _CHUNKS_PER_WRITE)):
            self._watcher.check()
            if count:
                report(f"chunk {count * _CHUNKS_PER_WRITE:,} of {len(missing):,}")
            vectors.put(keys, self._embedder.embed_documents([texts[key] for key in keys]))
            self._embedded += len(keys)

    def _switch(self, staged: _Staged, now: Snapshot) -> Change | None:
        seen = self._seen
        if now.header.sweeps != seen.header.sweeps or now.space != seen.space:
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


def _describe(space: str, key: int, extraction: Extraction) -> Text:
    return Text(
        space=space,
        key=key,
        version=extraction.version,
        characters=len(extraction.text),
        indexed_at=datetime.now(UTC),
        pages=extraction.pages,
        warnings=tuple(extraction.warnings),
    )


def _require_room(extraction: Extraction, settings: Settings) -> None:
    """Chunking runs in the worker, where no limit of the reader's process holds it."""
    most = settings.parse_memory_mb * MEGABYTE // _BYTES_PER_CHARACTER
    if len(extraction.text) > most:
        raise UnreadableFileError(
            f"Its text is over {most:,} characters. Split it, or raise CITELOOP_PARSE_MEMORY_MB.",
            code="too_large",
        )


def _outwait_timestamp(stamp: str) -> None:
    """An edit within one tick of the file system's clock leaves the stamp as it is.

    Reading after that tick means that such an edit is read, and any later one is noticed.
    """
    changed = int(stamp.split()[-1])
    tick = 2 * _SECOND_NS if changed % _SECOND_NS == 0 else _SECOND_NS // 50
    if 0 < (wait := changed + tick - time.time_ns()) <= tick:
        time.sleep(wait / _SECOND_NS)
