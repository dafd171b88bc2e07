"""The steps of a sync, for whoever runs them: Celery's tasks, or `sync_folder`."""

import contextlib
import math
import queue
import secrets
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from operator import attrgetter

from citeloop.access.rules_file import read_rules
from citeloop.errors import UnreadableFileError
from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.readable import may_read
from citeloop.knowledge.store.keys import digest_of
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, Change, FileEntry, IndexVersion
from citeloop.knowledge.sync.batch import BatchIndexer, BatchObserver
from citeloop.knowledge.sync.failures import failure_from, list_problems
from citeloop.knowledge.sync.ocr_turn import UnfinishedBatch
from citeloop.knowledge.sync.plan import Batch, IsShown, SyncPlan, SyncPlanner, pipeline_hash_for
from citeloop.knowledge.sync.sweep import sweep
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.readers.process import ReaderProcess
from citeloop.schemas import IndexRequest, IndexResult, Owner
from citeloop.settings import Settings


class Indexer:
    """Thread-safe. Any step may run again after a crash, and any number of syncs at once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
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
        return planner.plan(IndexVersion(index_id, load_embedder(self._settings).name), is_shown)

    def run(
        self, batch: Batch, observer: BatchObserver, ocr_seconds: float = math.inf
    ) -> IndexResult:
        """Raises `UnfinishedBatch` if its scans need more than about `ocr_seconds`."""
        embedder = load_embedder(self._settings)
        with self._reader() as reader:
            indexer = BatchIndexer(batch, self._store, self._settings, embedder, reader, observer)
            return indexer.run(ocr_seconds)

    def give_up(self, path: str, reason: str) -> IndexResult:
        """List a pending file as failed, because working on it is what kills workers."""
        failure = failure_from(UnreadableFileError(reason), self._settings)

        def fail(now: CatalogueSnapshot) -> Change | None:
            entry = now.files.entries.get(path)
            if not (entry and entry.pending and now.index_version):
                return None
            pipeline_hash = pipeline_hash_for(now.index_version.id, self._settings)
            return Change({path: entry.failed(pipeline_hash, failure)})

        result = IndexResult()
        entries = self._store.catalogue.commit(fail).files.entries
        list_problems({path: entries.get(path, FileEntry(size=0))}, result)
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


def sync_folder(
    settings: Settings,
    rebuild: bool = False,
    paths: Sequence[str] | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> IndexResult:
    """A whole sync in this process, on as many threads as an ingest worker has."""
    request = IndexRequest(rebuild=rebuild, paths=None if paths is None else list(paths))
    observer = _InterruptibleObserver()

    def take_turn(ocr_seconds: float, batch: Batch) -> tuple[IndexResult, bool]:
        try:
            return indexer.run(batch, observer, ocr_seconds), True
        except UnfinishedBatch as rest:
            return IndexResult(chunks_embedded=rest.chunks_embedded), False

    with contextlib.closing(Indexer(settings)) as indexer:
        plan = indexer.plan(request, secrets.token_hex(16))
        results, unfinished, done = [plan.result], plan.batches, 0
        with ThreadPoolExecutor(settings.ingest_concurrency) as pool:
            try:
                # Scans wait until all other files are searchable.
                for ocr_seconds in (0, math.inf):
                    batches, unfinished = unfinished, []
                    turns = pool.map(partial(take_turn, ocr_seconds), batches)
                    for batch, (result, is_finished) in zip(batches, turns, strict=True):
                        results.append(result)
                        if is_finished:
                            done += len(batch.files)
                            reporter.advance("Indexing", done, batch.total)
                        else:
                            unfinished.append(batch)
            finally:
                observer.stopped = True
        return indexer.finish(results)


class _InterruptibleObserver(BatchObserver):
    """Ctrl-C reaches only the main thread, which would then wait for every batch."""

    stopped = False

    def check(self) -> None:
        if self.stopped:
            raise InterruptedError
