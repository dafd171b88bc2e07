"""Compares the folder with the catalogue, at one stat a file, and marks what needs work."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from citeloop.errors import ConfigurationError
from citeloop.knowledge.chunks import CHUNKER_VERSION
from citeloop.knowledge.paths import UPLOADS, clean_paths, within
from citeloop.knowledge.sources.folder import FileStat, FolderScan, scan
from citeloop.knowledge.sources.mounts import mounts_above, require_mounted, unmounted
from citeloop.knowledge.store.keys import key_of
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import (
    CatalogueSnapshot,
    Change,
    FileEntry,
    FileTable,
    IndexVersion,
    TextRef,
)
from citeloop.knowledge.sync.failures import list_problems, should_retry
from citeloop.readers import READER_VERSION
from citeloop.schemas import FileProblem, IndexRequest, IndexResult
from citeloop.settings import Settings

_BATCH_FILES = 256
_BATCH_BYTES = 256 * 1024
"""A larger file gets a batch of its own, and so holds no other up."""

_SHADOWED = "An upload has the same path. Rename the file, or delete the upload."

IsShown = Callable[[str, FileEntry | None], bool]
"""Whether a job may tell its caller of a file."""


class PlannedFile(NamedTuple):
    path: str
    before: int | None
    """The key of the text that it had. With this, a batch that runs twice counts the same."""


class Batch(BaseModel):
    """Stored with its job. It may run on another machine, or twice."""

    files: list[PlannedFile]
    total: int
    """The files in all of the job's batches."""
    force: bool = False
    """Embed again even what has a vector."""
    hidden: bool = False
    """The job's caller may not read these files, so the job tells nothing of them."""
    ocr: bool = False
    """They are scans, which an earlier batch left so that no other file would wait for them."""
    is_small: bool = False


class SyncPlan(BaseModel):
    batches: list[Batch]
    result: IndexResult
    """What was settled without a batch."""


def pipeline_hash_for(index_id: str, settings: Settings) -> int:
    """Stands for everything but a file's bytes that decides its text, chunks and vectors."""
    return key_of(index_id, READER_VERSION, CHUNKER_VERSION, settings.ocr, settings.keep_originals)


def scope_of(request: IndexRequest) -> list[str] | None:
    paths = clean_paths(request.paths)
    return None if paths and "." in paths else paths


class SyncPlanner:
    def __init__(self, store: KnowledgeStore, settings: Settings, request: IndexRequest) -> None:
        self._store, self._settings, self._rebuild = store, settings, request.rebuild
        self._paths = scope_of(request)
        # The catalogue is read first. What another sync enters after it cannot be taken for gone.
        self._seen = store.catalogue.latest()
        self._scope = self._seen.files.paths.select(self._paths)
        self._found = self._scan()
        self._mounts = mounts_above(settings.data, (file.path for file in self._found.files))
        self._leave_unmounted_shares()
        self._gone = self._missing_from_folder()
        if self._gone and not self._found.files:
            require_mounted(settings.data)

    def plan(self, fresh: IndexVersion, is_shown: IsShown) -> SyncPlan:
        """`fresh` is the index version to start, if the index is new or is to be rebuilt."""
        if self._needs_new_version(self._seen):
            self._store.create_index_version(fresh.id)
        after = self._store.catalogue.commit(lambda now: self._change(now, fresh))
        if self._needs_new_version(self._seen) and fresh not in after.header.index_versions:
            self._store.drop_index_version(fresh.id)
        entries = after.files.entries
        paths = dict.fromkeys([*self._scope, *(file.path for file in self._found.files)])
        mine = {path: entries[path] for path in paths if path in entries}
        shown = {path: entry for path, entry in mine.items() if is_shown(path, entry)}
        unreachable, force = self._unreachable(), self._rebuild and self._paths is not None
        pending = {p: e for p, e in mine.items() if e.pending and p not in unreachable}
        told = {path: entry for path, entry in pending.items() if path in shown}
        untold = {path: entry for path, entry in pending.items() if path not in shown}
        batches = [
            Batch(
                files=files,
                total=len(told),
                force=force,
                hidden=part is untold,
                is_small=size <= _BATCH_BYTES,
            )
            for part in (told, untold)
            for files, size in _batches(part, self._seen.files)
        ]
        return SyncPlan(batches=batches, result=self._result(shown, is_shown))

    def _result(self, shown: dict[str, FileEntry], is_shown: IsShown) -> IndexResult:
        settled = {path: entry for path, entry in shown.items() if not entry.pending}
        gone = {path: self._seen.files.entries[path] for path in self._gone}
        result = IndexResult(
            removed=sum(bool(entry.text) and is_shown(path, entry) for path, entry in gone.items()),
            unchanged=sum(entry.text is not None for entry in settled.values()),
            # A problem may be a folder's, which a pattern matches only with its slash.
            failed=[
                problem
                for problem in self._found.problems
                if is_shown(problem.path, None) and is_shown(f"{problem.path}/", None)
            ],
            skipped=[
                FileProblem(path=file.path, reason=_SHADOWED)
                for file in self._found.files
                if file.path in shown and shown[file.path].upload is not None
            ],
        )
        list_problems(settled, result)
        return result

    def _scan(self) -> FolderScan:
        try:
            return scan(self._settings.data, self._paths)
        except ConfigurationError as error:
            if error.code == "folder_missing" and self._concerns_only_uploads():
                return FolderScan()
            raise

    def _leave_unmounted_shares(self) -> None:
        """Their documents stay, and what lay hidden under them is not entered."""
        seen, found = self._seen, self._found
        touched = [*self._missing_from_folder(), *(file.path for file in found.files)]
        if shares := unmounted(self._settings.data, seen.header.mounts, seen.files.texts, touched):
            paths = [share.path for share in shares]
            found.problems += shares
            found.files = [file for file in found.files if not within(file.path, paths)]

    def _concerns_only_uploads(self) -> bool:
        """Such a job needs no folder, so a worker that has none can do it."""
        entries = self._seen.files.entries
        if any(entries[path].upload is None for path in self._scope):
            return False
        if self._paths is None:
            return bool(self._scope)
        return all(within(path, [UPLOADS]) for path in self._paths)

    def _unreachable(self) -> set[str]:
        return set(self._seen.files.paths.select(problem.path for problem in self._found.problems))

    def _missing_from_folder(self) -> list[str]:
        kept = {file.path for file in self._found.files} | self._unreachable()
        entries = self._seen.files.entries
        return [path for path in self._scope if path not in kept and entries[path].upload is None]

    def _needs_new_version(self, now: CatalogueSnapshot) -> bool:
        return now.index_version is None or (self._rebuild and self._paths is None)

    def _change(self, now: CatalogueSnapshot, fresh: IndexVersion) -> Change:
        header = now.header
        if self._needs_new_version(now) and fresh not in header.index_versions:
            header = replace(header, index_versions=(*header.index_versions, fresh))
        version = header.index_versions[-1]
        version.require_embedder(fresh.embedder)
        changes: dict[str, FileEntry | None] = dict(self._outdated(now, version))
        mounts = {mount for mount in header.mounts if now.files.paths.select([mount])}
        header = replace(header, mounts=tuple(sorted(mounts | self._mounts)))
        for path in self._gone:
            entry = now.files.entries.get(path)
            if entry and entry.stamp == self._seen.files.entries[path].stamp:
                changes[path] = None
        return Change(changes, None if header == now.header else header)

    def _outdated(self, now: CatalogueSnapshot, version: IndexVersion) -> dict[str, FileEntry]:
        entries, pipeline_hash = now.files.entries, pipeline_hash_for(version.id, self._settings)
        wanted = {
            path: (entry.size, entry.stamp)
            for path in self._scope
            if (entry := entries.get(path)) and entry.upload is not None
        }
        for file in self._found.files:
            if file.path not in entries or entries[file.path].upload is None:
                wanted[file.path] = file.size, _stamp(file)
        mark = partial(FileEntry, marked=now.generation)
        removed, outdated = self._texts_of_removed(now), {}
        for path, (size, stamp) in wanted.items():
            entry = entries.get(path)
            if entry is None:
                new = mark(size, stamp)
                outdated[path] = replace(new, text=removed.get((size, new.modified_ns)))
            elif (entry.size, entry.stamp) != (size, stamp) or self._is_stale(entry, pipeline_hash):
                outdated[path] = mark(size, stamp, entry.upload, text=entry.text, owner=entry.owner)
        return outdated

    def _texts_of_removed(self, now: CatalogueSnapshot) -> dict[tuple[int, int], TextRef | None]:
        """A file that was moved keeps its size and time, and its text until a batch has looked.

        Files that share both, as those from an archive may, are not told apart by guessing.
        """
        texts: dict[tuple[int, int], TextRef | None] = {}
        for entry in filter(None, map(now.files.entries.get, self._gone)):
            if entry.modified_ns % 10**9 and not entry.pending:
                size_and_time = entry.size, entry.modified_ns
                texts[size_and_time] = None if size_and_time in texts else entry.text
        return texts

    def _is_stale(self, entry: FileEntry, pipeline_hash: int) -> bool:
        if entry.incoming:
            return entry.incoming.pipeline_hash != pipeline_hash
        if entry.pipeline_hash != pipeline_hash:
            return not entry.pending
        named = self._paths is not None
        if entry.problem and entry.problem.state == "failed":
            return named or should_retry(entry.problem, self._settings)
        return self._rebuild and named


def _stamp(file: FileStat) -> str:
    """The change time shows an edit that kept the size and put the modification time back."""
    return f"{file.mtime_ns} {file.ctime_ns}"


def _batches(
    pending: dict[str, FileEntry], before: FileTable
) -> Iterator[tuple[list[PlannedFile], int]]:
    """Each with its bytes. Small files go first, so that most of the folder is searchable soon."""
    batch: list[PlannedFile] = []
    size = 0
    for path, entry in sorted(pending.items(), key=lambda item: (item[1].size, item[0])):
        if batch and (len(batch) == _BATCH_FILES or size + entry.size > _BATCH_BYTES):
            yield batch, size
            batch, size = [], 0
        batch.append(PlannedFile(path, text.key if (text := before.texts.get(path)) else None))
        size += entry.size
    if batch:
        yield batch, size
