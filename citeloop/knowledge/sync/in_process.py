"""A whole sync with no queue, for a program that embeds the agent."""

import contextlib
import math
import secrets
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from citeloop.knowledge.sync.indexer import Indexer
from citeloop.knowledge.sync.observer import SyncObserver
from citeloop.knowledge.sync.plan import Batch
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.schemas import IndexRequest, IndexResult
from citeloop.settings import Settings


def sync_folder(
    settings: Settings,
    rebuild: bool = False,
    paths: Sequence[str] | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> IndexResult:
    """On as many threads as an ingest worker has slots."""
    request = IndexRequest(rebuild=rebuild, paths=None if paths is None else list(paths))
    with (
        contextlib.closing(Indexer(settings, reporter)) as indexer,
        ThreadPoolExecutor(settings.ingest_concurrency) as pool,
    ):
        plan = indexer.plan(request, secrets.token_hex(16))
        sync = _Sync(indexer, pool, reporter)
        try:
            # Scans wait until all other files are searchable.
            sync.read(sync.read(plan.batches, ocr_seconds=0), ocr_seconds=math.inf)
            sync.embed(request)
        finally:
            sync.stopped = True
        return indexer.finish([plan.result, *sync.results])


class _Sync(SyncObserver):
    def __init__(self, indexer: Indexer, pool: Executor, reporter: Reporter) -> None:
        self._indexer, self._pool, self._reporter = indexer, pool, reporter
        self._files_read = 0
        self.results: list[IndexResult] = []
        self.stopped = False

    def check(self) -> None:
        """Ctrl-C reaches only the main thread, which would then wait for every step."""
        if self.stopped:
            raise InterruptedError

    def read(self, batches: list[Batch], ocr_seconds: float) -> list[Batch]:
        """What is left for OCR."""
        read, left = partial(self._indexer.read, observer=self, ocr_seconds=ocr_seconds), []
        for batch, result in zip(batches, self._pool.map(read, batches), strict=True):
            self.results.append(result)
            left += result.scans_of(batch)
            self._files_read += len(batch.files) - len(result.scans)
            self._reporter.advance("Indexing", self._files_read, batch.total)
        return left

    def embed(self, request: IndexRequest) -> None:
        embed = partial(self._indexer.embed, observer=self)
        while parts := self._indexer.slices(request):
            done = 0
            for part, embedded in zip(parts, self._pool.map(embed, parts), strict=True):
                self.results.append(IndexResult(chunks_embedded=embedded))
                done += part.chunks
                self._reporter.advance("Embedding", done, part.total)
