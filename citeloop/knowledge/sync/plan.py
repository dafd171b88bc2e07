"""Compares the folder with the catalogue, at one stat a file, and marks what needs work."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from citeloop.errors import ConfigurationError
from citeloop.knowledge.paths import UPLOADS, within
from citeloop.knowledge.sources.folder import FileStat, Scan, clean_paths, scan
from citeloop.knowledge.sources.mounts import mounts_above, require_mounted, unmounted
from citeloop.knowledge.store.layout import Store
from citeloop.knowledge.store.records import Change, Entry, Snapshot, Space, Text
from citeloop.knowledge.sync.problems import list_problems, may_pass
from citeloop.knowledge.sync.work import Batch, Plan, PlannedFile, recipe_for
from citeloop.schemas import FileProblem, IndexRequest, IndexResult
from citeloop.settings import Settings

_BATCH_FILES = 256
_BATCH_BYTES = 256 * 1024
"""A larger file gets a batch of its own, and so holds no other up."""

_SHADOWED = "An upload has the same path. Rename the file, or delete the upload."


class Planner:
    def __init__(self, store: Store, settings: Settings, request: IndexRequest) -> None:
        self._store, self._settings, self._rebuild = store, settings, request.rebuild
        paths = clean_paths(request.paths)
        self._paths = None if paths and "." in paths else paths
        # The catalogue is read first. What another sync enters after it cannot be taken for gone.
        self._seen = store.catalogue.latest()
        self._scope = self._seen.files.paths.select(self._paths)
        self._found = self._scan()
        mounts = self._seen.header.mounts
        self._found.problems += unmounted(settings.data, mounts, self._missing_from_folder())
        self._gone = self._missing_from_folder()
        if self._gone and not self._found.files:
            require_mounted(settings.data)

    def plan(self, fresh: Space) -> Plan:
        """`fresh` is the space to start, if the index is new or is to be rebuilt."""
        if self._starts_afresh(self._seen):
            self._store.create_space(fresh.id)
        after = self._store.catalogue.commit(lambda now: self._change(now, fresh))
        if self._starts_afresh(self._seen) and fresh not in after.header.spaces:
            self._store.drop_space(fresh.id)
        entries = after.files.entries
        paths = dict.fromkeys([*self._scope, *(file.path for file in self._found.files)])
        mine = {path: entries[path] for path in paths if path in entries}
        settled = {path: entry for path, entry in mine.items() if not entry.pending}
        result = IndexResult(
            removed=sum(bool(self._seen.files.entries[path].text) for path in self._gone),
            unchanged=sum(entry.text is not None for entry in settled.values()),
            failed=list(self._found.problems),
            skipped=[
                FileProblem(path=file.path, reason=_SHADOWED)
                for file in self._found.files
                if file.path in mine and mine[file.path].upload is not None
            ],
        )
        list_problems(settled, result)
        out_of_reach = self._out_of_reach()
        pending = {p: e for p, e in mine.items() if e.pending and p not in out_of_reach}
        force = self._rebuild and self._paths is not None
        groups = _batches(pending, self._seen.files.texts)
        batches = [Batch(files=files, total=len(pending), force=force) for files in groups]
        return Plan(batches=batches, result=result)

    def _scan(self) -> Scan:
        try:
            return scan(self._settings.data, self._paths)
        except ConfigurationError as error:
            if error.code == "folder_missing" and self._concerns_only_uploads():
                return Scan()
            raise

    def _concerns_only_uploads(self) -> bool:
        """Such a job needs no folder, so a worker that has none can do it."""
        entries = self._seen.files.entries
        if any(entries[path].upload is None for path in self._scope):
            return False
        if self._paths is None:
            return bool(self._scope)
        return all(within(path, [UPLOADS]) for path in self._paths)

    def _out_of_reach(self) -> set[str]:
        return set(self._seen.files.paths.select(problem.path for problem in self._found.problems))

    def _missing_from_folder(self) -> list[str]:
        kept = {file.path for file in self._found.files} | self._out_of_reach()
        entries = self._seen.files.entries
        return [path for path in self._scope if path not in kept and entries[path].upload is None]

    def _starts_afresh(self, now: Snapshot) -> bool:
        return now.space is None or (self._rebuild and self._paths is None)

    def _change(self, now: Snapshot, fresh: Space) -> Change:
        header, space = now.header, now.space
        if space is None or (self._starts_afresh(now) and fresh not in now.header.spaces):
            header, space = replace(header, spaces=(*header.spaces, fresh)), fresh
        space.require_embedder(fresh.embedder)
        changes: dict[str, Entry | None] = dict(self._outdated(now, recipe_for(space.id)))
        mounts = {mount for mount in header.mounts if now.files.paths.select([mount])}
        mounts |= mounts_above(self._settings.data, changes)
        header = replace(header, mounts=tuple(sorted(mounts)))
        for path in self._gone:
            entry = now.files.entries.get(path)
            if entry and entry.stamp == self._seen.files.entries[path].stamp:
                changes[path] = None
        return Change(changes, None if header == now.header else header)

    def _outdated(self, now: Snapshot, recipe: int) -> Iterator[tuple[str, Entry]]:
        entries = now.files.entries
        wanted = {
            path: (entry.size, entry.stamp)
            for path in self._scope
            if (entry := entries.get(path)) and entry.upload is not None
        }
        for file in self._found.files:
            if file.path not in entries or entries[file.path].upload is None:
                wanted[file.path] = file.size, _stamp(file)
        mark = partial(Entry, marked=now.generation)
        gone = self._texts_of_gone(now)
        for path, (size, stamp) in wanted.items():
            entry = entries.get(path)
            if entry is None:
                yield path, mark(size, stamp, text=gone.get((size, _modified(stamp))))
            elif (entry.size, entry.stamp) != (size, stamp) or self._must_redo(entry, recipe):
                yield path, mark(size, stamp, entry.upload, text=entry.text)

    def _texts_of_gone(self, now: Snapshot) -> dict[tuple[int, int], Text | None]:
        """A file that was moved keeps its size and time, and its text until a batch has looked.

        Files that share both, as those from an archive may, are not told apart by guessing.
        """
        texts: dict[tuple[int, int], Text | None] = {}
        for entry in filter(None, map(now.files.entries.get, self._gone)):
            if (modified := _modified(entry.stamp)) % 10**9 and not entry.pending:
                likeness = entry.size, modified
                texts[likeness] = None if likeness in texts else entry.text
        return texts

    def _must_redo(self, entry: Entry, recipe: int) -> bool:
        if entry.pending:
            return False
        named = self._paths is not None
        if entry.problem and entry.problem.state == "failed":
            return named or entry.recipe != recipe or may_pass(entry.problem, self._settings)
        return entry.recipe != recipe or (self._rebuild and named)


def _stamp(file: FileStat) -> str:
    """The change time shows an edit that kept the size and put the modification time back."""
    return f"{file.mtime_ns} {file.ctime_ns}"


def _modified(stamp: str) -> int:
    return int(stamp.partition(" ")[0] or 0)


def _batches(pending: dict[str, Entry], texts: dict[str, Text]) -> Iterator[list[PlannedFile]]:
    """Small files first, so that most of the folder is searchable soon."""
    batch: list[PlannedFile] = []
    size = 0
    for path, entry in sorted(pending.items(), key=lambda item: (item[1].size, item[0])):
        if batch and (len(batch) == _BATCH_FILES or size + entry.size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(PlannedFile(path, texts[path].key if path in texts else None))
        size += entry.size
    if batch:
        yield batch
