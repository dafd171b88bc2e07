"""The catalogue, as an append-only log of commits in Chroma.

Chroma has no transactions, but adding a row whose id is taken keeps the old row. So a commit is
one blob whose key is its generation: of two writers one wins, and the other builds its change
again. That makes a change to any number of files atomic, needs no lock that a killed process
could leave behind, and gives a frozen writer no way to overwrite newer work.
"""

import json
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from citeloop.errors import ConfigurationError
from citeloop.knowledge.store.blobs import BLOB_INDEX, BlobStore
from citeloop.knowledge.store.chroma import ChromaClient, ChromaRefusedError, MissingCollectionError
from citeloop.knowledge.store.records import (
    CatalogueSnapshot,
    Change,
    CommitHeader,
    FileEntry,
    FileTable,
)

FORMAT = 1
"""Of everything in Chroma. Each commit carries it."""

SWEEP_TIMEOUT = 30.0
"""Seconds without a commit after which a sweep counts as dead."""

_COMMITS_BETWEEN_SNAPSHOTS = 500


class _CatalogueCommit(BaseModel):
    format: int
    nonce: str
    time: float
    header: CommitHeader
    entries: dict[str, FileEntry | None]
    is_snapshot: Annotated[bool, Field(alias="restates")] = False
    """It holds the whole catalogue, so the commits before it can go."""
    retired: list[tuple[str, int, float]] = []


class Catalogue:
    def __init__(self, chroma: ChromaClient, name: str) -> None:
        self._chroma, self._name = chroma, name
        self._lock = threading.Lock()
        self._refreshes = 0
        self._failure: BaseException | None = None
        self._blobs: BlobStore | None = None
        self._forget()

    @property
    def identity(self) -> str:
        """Differs between servers, and after the collection was dropped."""
        return str(self._log().collection.id)

    def latest(self) -> CatalogueSnapshot:
        """The catalogue with every commit that had ended when this was called."""
        refreshes = self._refreshes
        with self._lock:
            # Callers that queued up share one refresh, or its failure, if it began after them.
            if self._refreshes == refreshes:
                self._refreshes += 1
                try:
                    self._failure = None
                    self._catch_up()
                except BaseException as error:
                    self._failure = error
            if self._failure:
                raise self._failure
            return self._snapshot

    def wait_for_sweep(self) -> CatalogueSnapshot:
        """The catalogue at a moment when no sweep runs."""
        generation, since = -1, 0.0
        while (snapshot := self.latest()).header.sweeping:
            if snapshot.generation != generation:
                generation, since = snapshot.generation, time.monotonic()
            elif time.monotonic() - since > SWEEP_TIMEOUT:
                self.commit(partial(_end_sweep_at, generation))
            time.sleep(0.1)
        return snapshot

    def commit(self, build: Callable[[CatalogueSnapshot], Change | None]) -> CatalogueSnapshot:
        """Apply what `build` makes of the latest catalogue, and return the catalogue after it.

        `build` runs again after a lost race, and then may find its own change already applied.
        """
        while True:
            base = self.latest()
            change = build(base)
            if change is None or not (change.entries or change.header):
                return base
            commit = self._prepare(base, change)
            generation = base.generation + 1
            data = commit.model_dump_json(exclude_defaults=True, by_alias=True)
            self._log().put({generation: data.encode()})
            snapshot = self.latest()
            if snapshot is base:
                raise ChromaRefusedError(
                    "Chroma accepted a write and did not apply it, as it does after a full disk. "
                    "See that its disk has room, and restart it."
                )
            if self._nonces.get(generation) == commit.nonce:
                if commit.is_snapshot:
                    self._log().delete([key for key in self._log().all_keys() if key < generation])
                return snapshot

    def _prepare(self, base: CatalogueSnapshot, change: Change) -> _CatalogueCommit:
        commit = _CatalogueCommit.model_construct(
            format=FORMAT,
            nonce=secrets.token_hex(8),
            time=time.time(),
            header=change.header or base.header,
            entries=dict(change.entries),
        )
        long = len(self._nonces) >= _COMMITS_BETWEEN_SNAPSHOTS
        bloated = self._entries_logged > 3 * len(base.files.entries) + 100
        if base.generation == 0 or long or bloated:
            after = _replay(base, [commit], base.generation + 1)
            commit.is_snapshot, commit.entries = True, dict(after.files.entries)
            commit.retired = [(*blob, when) for blob, when in after.retired.items()]
        return commit

    def _log(self) -> BlobStore:
        if self._blobs is None:
            # Each write rereads up to this many commits. With few rows, saving them is cheap.
            index = BLOB_INDEX | {"sync_threshold": 200}
            self._blobs = BlobStore(self._chroma.create(self._name, index), "generation")
        return self._blobs

    def _forget(self) -> None:
        self._snapshot = CatalogueSnapshot()
        self._digest: str | None = None
        self._nonces: dict[int, str] = {}
        self._entries_logged = 0

    def _catch_up(self) -> None:
        for _ in range(10):
            try:
                if self._read_new_commits():
                    return
            except MissingCollectionError:
                self._blobs = None
            self._forget()
        raise self._damaged()

    def _damaged(self) -> ConfigurationError:
        return ConfigurationError(
            f"The catalogue is damaged. Restore Chroma from a backup, or drop the collection "
            f"{self._name} and run `citeloop index`.",
            code="index_damaged",
        )

    def _read_new_commits(self) -> bool:
        """False if the log does not lead on from what we hold: it was cut, or restored."""
        at = self._snapshot.generation
        digests = self._log().digests(since=at)
        if digests.pop(at, None) != self._digest:
            return False
        if not digests:
            return True
        blobs = dict(self._log().get(list(digests)))
        newest = max(digests)
        commits: list[_CatalogueCommit] = []
        for generation in range(newest, at, -1):
            if generation not in blobs:
                return False
            commits.append(_parse(blobs[generation]))
            if commits[-1].is_snapshot:
                self._nonces, self._entries_logged = {}, 0
                break
        self._nonces |= {newest - age: commit.nonce for age, commit in enumerate(commits)}
        self._entries_logged += sum(len(commit.entries) for commit in commits)
        self._snapshot = _replay(self._snapshot, commits[::-1], newest)
        self._digest = digests[newest]
        return True


def _end_sweep_at(generation: int, now: CatalogueSnapshot) -> Change | None:
    ended = Change(header=replace(now.header, sweeping=None))
    return ended if now.generation == generation else None


def _parse(data: bytes) -> _CatalogueCommit:
    try:
        commit = _CatalogueCommit.model_validate_json(data)
    except ValidationError:
        _require_known(json.loads(data)["format"])
        raise
    _require_known(commit.format)
    return commit


def _require_known(stored: int) -> None:
    if stored > FORMAT:
        raise ConfigurationError(
            f"The index has format {stored}, and this Citeloop reads up to {FORMAT}. "
            "Upgrade Citeloop.",
            code="index_too_new",
        )


def _replay(
    base: CatalogueSnapshot, commits: Sequence[_CatalogueCommit], generation: int
) -> CatalogueSnapshot:
    if commits[0].is_snapshot:
        base = CatalogueSnapshot(retired={row[:2]: row[2] for row in commits[0].retired})
    files, retired = base.files, dict(base.retired)
    if any(commit.entries for commit in commits):
        entries = dict(files.entries)
        for commit in commits:
            _apply(commit, entries, retired)
        files = FileTable(entries)
    header = commits[-1].header
    retired = {blob: when for blob, when in retired.items() if when >= header.swept_until}
    return CatalogueSnapshot(generation, header, files, retired)


def _apply(
    commit: _CatalogueCommit, entries: dict[str, FileEntry], retired: dict[tuple[str, int], float]
) -> None:
    # A slow clock must not date a retirement into the time that is already swept.
    when = max(commit.time, commit.header.swept_until)
    for path, entry in commit.entries.items():
        old = entries.get(path)
        if entry:  # In place: a dict with a deleted key takes eight times as long to copy.
            entries[path] = entry
        elif old:
            del entries[path]
        if old and (old.text or old.upload):
            retired.update(dict.fromkeys(old.blobs - (entry.blobs if entry else set()), when))
