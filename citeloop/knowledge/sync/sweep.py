"""Erases from Chroma what no file has used for the grace period.

A batch reuses vectors that it finds, which a sweep may be about to delete. So a sweep begins with
a commit, and only if the files are still as it saw them. A batch that began earlier sees that
commit and checks its work again; one that begins later waits for the sweep to end.
"""

import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from citeloop.knowledge.store.chroma import ROWS_PER_REQUEST, slices
from citeloop.knowledge.store.keys import original_key
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import UPLOAD_BLOBS, CatalogueSnapshot, Change
from citeloop.knowledge.store.tables import table_keys

Deletion = Callable[[], None]


def sweep(store: KnowledgeStore, grace: float) -> None:
    """Does nothing unless it is due. A sweep that a sync interrupts is left to the next one."""
    seen = store.catalogue.latest()
    cutoff = time.time() - grace
    if not _is_due(seen, cutoff, grace):
        return
    kept: dict[str, set[int]] = {}
    recent = {blob for blob, when in seen.retired.items() if when >= cutoff}
    for index_id, key in recent.union(*(entry.blobs for entry in seen.files.entries.values())):
        kept.setdefault(index_id, set()).add(key)
    unused = {old.id for old in seen.header.index_versions[:-1]} - kept.keys()
    steps = [*_deletions(store, seen, kept, unused)]
    _Sweep(store, seen).run(steps, cutoff, unused)


def _is_due(seen: CatalogueSnapshot, cutoff: float, grace: float) -> bool:
    # Listing every row is slow, so two sweeps lie at least the grace period apart.
    spaced_out = cutoff - seen.header.swept_until >= grace
    expired = any(when < cutoff for when in seen.retired.values())
    # What a running batch has written looks like garbage until it commits.
    return spaced_out and expired and not seen.files.pending


def _deletions(
    store: KnowledgeStore, seen: CatalogueSnapshot, kept: dict[str, set[int]], unused: set[str]
) -> Iterator[Deletion]:
    uploads = store.uploads()
    yield from _in_steps(uploads.delete, uploads.all_keys() - kept.get(UPLOAD_BLOBS, set()))
    yield from (partial(store.drop_index_version, index_id) for index_id in unused)
    # An older index version is dropped whole, once nothing needs it.
    assert seen.index_version is not None
    texts, vectors = store.texts(seen.index_version.id), store.vectors(seen.index_version.id)
    keys = kept.get(seen.index_version.id, set())
    dead_texts, dead_vectors = texts.all_keys() - keys, vectors.all_keys()
    for key, content in store.contents(seen.index_version.id, list(keys)):
        dead_texts.difference_update(content.page_keys, table_keys(key), [original_key(key)])
        dead_vectors.difference_update(chunk.vector for chunk in content.chunks)
    yield from _in_steps(texts.delete, dead_texts)
    yield from _in_steps(vectors.delete, dead_vectors)


def _in_steps(delete: Callable[[list[int]], None], keys: set[int]) -> Iterator[Deletion]:
    return (partial(delete, some) for some in slices(list(keys), ROWS_PER_REQUEST // 4))


class _Sweep:
    def __init__(self, store: KnowledgeStore, seen: CatalogueSnapshot) -> None:
        self._catalogue, self._seen = store.catalogue, seen
        self._token = secrets.token_hex(8)

    def run(self, steps: list[Deletion], cutoff: float, dropped: set[str]) -> None:
        if not self._is_ours(self._catalogue.commit(self._begin)):
            return
        finished = False
        try:
            finished = all(map(self._run_step, steps))
        finally:
            if not finished:
                cutoff, dropped = self._seen.header.swept_until, set()
            self._catalogue.commit(partial(self._end, cutoff, dropped))

    def _run_step(self, step: Deletion) -> bool:
        if going_on := self._may_go_on(self._catalogue.commit(self._renew)):
            step()
        return going_on

    def _is_ours(self, now: CatalogueSnapshot) -> bool:
        return now.header.sweeping == self._token

    def _may_go_on(self, now: CatalogueSnapshot) -> bool:
        return self._is_ours(now) and now.files is self._seen.files

    def _begin(self, now: CatalogueSnapshot) -> Change | None:
        if now.files is not self._seen.files or now.header.sweeps != self._seen.header.sweeps:
            return None
        begun = replace(now.header, sweeps=now.header.sweeps + 1, sweeping=self._token)
        return Change(header=begun)

    def _renew(self, now: CatalogueSnapshot) -> Change | None:
        return Change(header=now.header) if self._may_go_on(now) else None

    def _end(self, cutoff: float, dropped: set[str], now: CatalogueSnapshot) -> Change | None:
        if not self._is_ours(now):
            return self._mark_suspects_pending(now)
        kept = tuple(version for version in now.header.index_versions if version.id not in dropped)
        ended = replace(now.header, index_versions=kept, sweeping=None, swept_until=cutoff)
        return Change(header=ended)

    def _mark_suspects_pending(self, now: CatalogueSnapshot) -> Change | None:
        """This sweep was taken for dead, so its last delete may have hit what was written since.

        Those files become pending, and their next batch writes whatever is missing.
        """
        before = self._seen.files.entries
        suspects = {
            path: replace(entry, pipeline_hash=None, incoming=None, marked=now.generation)
            for path, entry in now.files.entries.items()
            if not entry.problem and entry != before.get(path)
        }
        return Change(suspects)
