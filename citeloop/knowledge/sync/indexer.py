"""The steps of a sync, for whoever runs them: Celery's tasks, or `sync_folder`."""

import contextlib
import math
import queue
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from operator import attrgetter

from citeloop.access.rules_file import read_rules
from citeloop.errors import UnreadableFileError
from citeloop.knowledge.embedders import Embedders
from citeloop.knowledge.paths import PathIndex
from citeloop.knowledge.readable import may_read
from citeloop.knowledge.store.keys import digest_of
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, Change, IndexVersion
from citeloop.knowledge.sync.batch import BatchReader, BatchResult
from citeloop.knowledge.sync.failures import failure_from, list_problems
from citeloop.knowledge.sync.observer import SyncObserver
from citeloop.knowledge.sync.plan import (
    Batch,
    IsShown,
    SyncPlan,
    SyncPlanner,
    pipeline_hash_for,
    scope_of,
)
from citeloop.knowledge.sync.slices import Slice, embed_slice, slices_of, waiting_for
from citeloop.knowledge.sync.sweep import sweep
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.readers.process import ReaderProcess
from citeloop.schemas import IndexRequest, IndexResult, Owner
from citeloop.settings import Settings


class Indexer:
    """Thread-safe. Any step may run again after a crash, and any number of syncs at once."""

    def __init__(self, settings: Settings, reporter: Reporter = LOG_REPORTER) -> None:
        self._settings = settings
        self._embedders = Embedders(settings, reporter)
        self._store = KnowledgeStore(settings)
        self._idle_readers: queue.SimpleQueue[ReaderProcess] = queue.SimpleQueue()

    def plan(self, request: IndexRequest, job_id: str, owner: Owner | None = None) -> SyncPlan:
        """Remove what is gone, and cut what is new or changed into batches.

        All files are synced, and the plan tells only of those that `owner` may read.
        """
        is_shown = self._shown_to(owner)
        planner = SyncPlanner(self._store, self._settings, request)
        # Named after the job, so that a rebuild that is planned twice starts only once.
        index_id = digest_of(job_id.encode())[:12]
        return planner.plan(IndexVersion(index_id, self._embedders.main.name), is_shown)

    def read(
        self, batch: Batch, observer: SyncObserver, ocr_seconds: float = math.inf
    ) -> BatchResult:
        """Scans that need more than about `ocr_seconds` are left, and named in the result."""
        with self._reader() as reader:
            parts = self._store, self._settings, self._embedders, reader
            return BatchReader(batch, *parts, observer).run(ocr_seconds)

    def slices(self, request: IndexRequest, owner: Owner | None = None) -> list[Slice]:
        """What the request's files still need embedded, whichever job has read them."""
        files, is_shown = self._store.catalogue.latest().files, self._shown_to(owner)
        paths = PathIndex(files.embedding).select(scope_of(request))
        return slices_of(files, {path: is_shown(path, files.entries[path]) for path in paths})

    def embed(self, part: Slice, observer: SyncObserver) -> int:
        return embed_slice(part, self._store, self._embedders, observer)

    def give_up(self, work: Batch | Slice, reason: str, owner: Owner | None = None) -> IndexResult:
        """List its pending files as failed, because working on them is what kills workers."""
        failure = failure_from(UnreadableFileError(reason), self._settings)
        if isinstance(work, Batch):
            paths = [file.path for file in work.files]
        else:
            paths = [path for path, _ in waiting_for(work, self._store.catalogue.latest())]

        def fail(now: CatalogueSnapshot) -> Change:
            assert now.index_version is not None
            pipeline_hash = pipeline_hash_for(now.index_version.id, self._settings)
            entries = {path: now.files.entries.get(path) for path in paths}
            return Change(
                {p: e.failed(pipeline_hash, failure) for p, e in entries.items() if e and e.pending}
            )

        result, is_shown = IndexResult(), self._shown_to(owner)
        entries = self._store.catalogue.commit(fail).files.entries
        listed = {p: entries[p] for p in paths if p in entries and is_shown(p, entries[p])}
        list_problems(listed, result)
        return result

    def finish(self, results: Iterable[IndexResult]) -> IndexResult:
        """Note the time, erase what has expired, and add up the steps' results."""
        self._store.catalogue.commit(
            lambda now: Change(header=replace(now.header, synced_at=datetime.now(UTC)))
        )
        sweep(self._store, self._settings.index_grace)
        return merge_results(results)

    def close(self) -> None:
        while not self._idle_readers.empty():
            self._idle_readers.get().close()

    def _shown_to(self, owner: Owner | None) -> IsShown:
        if owner and (rules := read_rules(self._settings)):
            return partial(may_read, rules.clearance(owner), owner.key)
        return lambda *_: True

    @contextlib.contextmanager
    def _reader(self) -> Iterator[ReaderProcess]:
        """Readers outlive their batch, since starting one costs as much as 400 small files."""
        try:
            reader = self._idle_readers.get_nowait()
        except queue.Empty:
            reader = ReaderProcess(self._settings)
        try:
            yield reader
        finally:
            self._idle_readers.put(reader)


def merge_results(results: Iterable[IndexResult]) -> IndexResult:
    total = dict(IndexResult())
    for result in results:
        for name in total:  # Counts add up, and lists of files join.
            total[name] += getattr(result, name)
    for name in ("skipped", "failed", "warnings"):
        total[name].sort(key=attrgetter("path"))
    return IndexResult(**total)
