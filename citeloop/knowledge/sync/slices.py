"""Embeds chunks in slices of a few seconds, which any ingest worker can take.

A slice is a blob with the texts to embed, so its worker needs no document. The catalogue lists each
file's slices, and a file is ready when the last of them is struck off. Several jobs may take on
one slice: the later ones find its vectors there.
"""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from citeloop.knowledge.embedders import Embedders
from citeloop.knowledge.store.chroma import MissingCollectionError, slices
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, Change, FileEntry, FileTable
from citeloop.knowledge.store.vectors import VectorStore
from citeloop.knowledge.sync.observer import SyncObserver

_CHUNKS_PER_SLICE = 256
_CHUNKS_PER_WRITE = 64


class Slice(BaseModel):
    """Stored with its job. It may run on another machine, or twice."""

    index_id: str
    key: int
    paths: list[str]
    """The files that wait for it. Walking the catalogue for them would make a sync quadratic."""
    chunks: int
    """Those of the files that the job may tell its caller of."""
    total: int = 0
    """The same, of all slices that fan out together."""
    is_small: bool = False


class _SliceTexts(BaseModel):
    texts: dict[int, str]
    """By the key of the vector."""
    is_multilingual: bool
    force: bool


class SliceCutter:
    """Collects the chunks of the files of one commit."""

    def __init__(self) -> None:
        self._texts: dict[bool, dict[int, str]] = {}
        self._vectors: dict[str, list[int]] = {}

    def add(self, path: str, texts: list[tuple[int, str]], is_multilingual: bool) -> None:
        self._texts.setdefault(is_multilingual, {}).update(texts)
        self._vectors[path] = [vector for vector, _ in texts]

    def cut(
        self, vectors: VectorStore, force: bool
    ) -> tuple[dict[int, bytes], dict[str, dict[int, int]]]:
        """The blobs of the slices, and how many of each file's chunks each slice has."""
        blobs: dict[int, bytes] = {}
        slice_of: dict[int, int] = {}
        for is_multilingual, texts in self._texts.items():
            present = set() if force else vectors.present(list(texts))
            for keys in slices([key for key in texts if key not in present], _CHUNKS_PER_SLICE):
                # Under a key made of its texts, another job could erase a slice that is new.
                blob = secrets.randbits(63)
                some = {key: texts[key] for key in keys}
                stored = _SliceTexts(texts=some, is_multilingual=is_multilingual, force=force)
                blobs[blob] = stored.model_dump_json().encode()
                slice_of |= dict.fromkeys(keys, blob)
        return blobs, {
            path: dict(Counter(slice_of[key] for key in keys if key in slice_of))
            for path, keys in self._vectors.items()
        }


def slices_of(files: FileTable, shown: Mapping[str, bool]) -> list[Slice]:
    """Those of the files in `shown`, which says whether the job may tell of each."""
    told: Counter[tuple[str, int]] = Counter()
    sizes: Counter[tuple[str, int]] = Counter()
    for path in sorted(shown, key=lambda path: files.entries[path].unembedded):
        incoming = files.embedding[path]
        for key, chunks in incoming.slices.items():
            told[incoming.text.index_id, key] += chunks * shown[path]
            sizes[incoming.text.index_id, key] += chunks
    paths: dict[int, list[str]] = {}
    for path, incoming in files.embedding.items():
        for key in incoming.slices:
            paths.setdefault(key, []).append(path)
    return [
        Slice(
            index_id=index_id,
            key=key,
            paths=paths[key],
            chunks=told[index_id, key],
            total=total,
            is_small=size <= _CHUNKS_PER_WRITE,
        )
        for total in [told.total()]
        for (index_id, key), size in sizes.items()
    ]


def embed_slice(
    part: Slice, store: KnowledgeStore, embedders: Embedders, observer: SyncObserver
) -> int:
    """How many chunks it embedded."""
    embedded, seen = 0, store.catalogue.latest()
    try:
        if any(waiting_for(part, seen)):
            assert seen.index_version is not None
            seen.index_version.require_embedder(embedders.main.name)
            blobs = store.texts(part.index_id)
            stored = dict(blobs.get([part.key])).get(part.key)
            if stored:
                texts = _SliceTexts.model_validate_json(stored)
                embedded = _embed(texts, store.vectors(part.index_id), embedders, observer)
            observer.check()
            store.catalogue.commit(partial(_strike_off if stored else _read_again, part))
            blobs.delete([part.key])
    except MissingCollectionError:
        # A rebuild may have dropped the index version, but then no file waits for this slice.
        if any(waiting_for(part, store.catalogue.latest())):
            raise
    observer.embedded(1, embedded)
    return embedded


def waiting_for(part: Slice, now: CatalogueSnapshot) -> Iterator[tuple[str, FileEntry]]:
    for path in part.paths:
        entry = now.files.entries.get(path)
        if entry and entry.incoming and part.key in entry.incoming.slices:
            yield path, entry


def _embed(
    stored: _SliceTexts, vectors: VectorStore, embedders: Embedders, observer: SyncObserver
) -> int:
    embedder = embedders.multilingual() if stored.is_multilingual else embedders.main
    present = set() if stored.force else vectors.present(list(stored.texts))
    missing, embedded = [key for key in stored.texts if key not in present], 0
    for keys in slices(missing, _CHUNKS_PER_WRITE):
        observer.check()
        vectors.put(keys, embedder.embed_documents([stored.texts[key] for key in keys]))
        embedded += len(keys)
        if embedded < len(missing):
            observer.embedded(embedded / len(missing), embedded)
    return embedded


def _strike_off(part: Slice, now: CatalogueSnapshot) -> Change:
    changes = {}
    for path, entry in waiting_for(part, now):
        assert entry.incoming is not None
        left = {key: chunks for key, chunks in entry.incoming.slices.items() if key != part.key}
        changes[path] = entry.with_incoming(replace(entry.incoming, slices=left))
    return Change(changes)


def _read_again(part: Slice, now: CatalogueSnapshot) -> Change:
    """Chroma has lost the slice. Its files stay pending, and the next sync cuts them anew."""
    unread = partial(replace, incoming=None, marked=now.generation)
    return Change({path: unread(entry) for path, entry in waiting_for(part, now)})
