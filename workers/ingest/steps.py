"""An index job: one task plans it, batches fan out over the ingest workers, one task ends it."""

import math
import time
from typing import NamedTuple

from citeloop.errors import CiteloopError
from citeloop.inference.encoders import load_embedder
from citeloop.jobs.task import BatchOutcome
from citeloop.knowledge.sync import Batch, Indexer, Watcher, add_up
from citeloop.schemas import IndexRequest, IndexResult
from citeloop.settings import Settings
from workers.ingest.blocking_task import IndexRun

_SECONDS_BETWEEN_DETAILS = 0.5
_KILLS_WORKERS = (
    "Workers keep dying while they index it. Split the file, or give them more memory and "
    "run `citeloop index --rebuild`."
)


class FanOut(NamedTuple):
    """Run each payload as a batch, then coordinate again with `state` and their outcomes."""

    payloads: list[str]
    state: str


class IndexSteps:
    """One for each process. Its methods run on several threads, and again after a crash."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._indexer = Indexer(settings)

    def warm_up(self) -> None:
        load_embedder(self._settings)

    def close(self) -> None:
        self._indexer.close()

    def coordinate(
        self, run: IndexRun, request: IndexRequest, state: str | None, batches: list[BatchOutcome]
    ) -> IndexResult | FanOut:
        """`state` is the result so far."""
        if state is None:
            plan = self._indexer.plan(request, run.job_id)
            results, todo = [plan.result], plan.batches
            run.progress(0, sum(len(batch.files) for batch in todo))
        else:
            results, todo = [IndexResult.model_validate_json(state)], []
        for outcome in batches:
            if outcome.result is not None:
                results.append(IndexResult.model_validate_json(outcome.result))
            elif len((batch := _crashed(outcome)).files) > 1:
                todo += [batch.model_copy(update={"files": [file]}) for file in batch.files]
            else:
                results.append(self._indexer.give_up(batch.files[0].path, _KILLS_WORKERS))
        if todo:
            payloads = [batch.model_dump_json() for batch in todo]
            return FanOut(payloads, add_up(results).model_dump_json())
        return self._indexer.finish(results)

    def run_batch(self, run: IndexRun, payload: str) -> str:
        batch = Batch.model_validate_json(payload)
        watcher = _Progress(run, batch.total)
        result = self._indexer.run(batch, watcher)
        result.chunks_embedded += watcher.embedded_before
        return result.model_dump_json()


def _crashed(outcome: BatchOutcome) -> Batch:
    """A crash may be one file's fault. Any other error is the whole job's."""
    assert outcome.error is not None
    if outcome.error.code != "worker_crashed":
        raise CiteloopError(outcome.error.message, code=outcome.error.code)
    return Batch.model_validate_json(outcome.payload)


class _Progress(Watcher):
    def __init__(self, run: IndexRun, total: int) -> None:
        self._run, self._total = run, total
        self.embedded_before = int(run.checkpoint or 0)
        self._done = -1
        self._told = -math.inf

    def check(self) -> None:
        self._run.raise_if_stopped()

    def finished(self, done: int, path: str, chunks_embedded: int) -> None:
        if done != self._done:
            self._done = done
            self._run.save(str(self.embedded_before + chunks_embedded))
            self._run.progress(done, self._total, path)

    def working(self, done: int, path: str, detail: str) -> None:
        if time.monotonic() - self._told >= _SECONDS_BETWEEN_DETAILS:
            self._told = time.monotonic()
            self._run.progress(done, self._total, path, detail)
