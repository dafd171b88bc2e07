"""What the coordinating task makes of batches that did not end well."""

import contextlib
from unittest import mock

import pytest

from citeloop.errors import CiteloopError
from citeloop.jobs.task import BatchOutcome
from citeloop.schemas import IndexRequest, JobError
from tests.knowledge.library import Library
from workers.ingest.handler import IndexHandler
from workers.ingest.progress import BlockingTask

CRASH = JobError(code="worker_crashed", message="It kept crashing its worker.")


@pytest.fixture
def library(settings):
    return Library(settings).write({"good.txt": "Fine.", "poison.txt": "Deadly."})


@pytest.fixture
async def ingest(settings):
    async with contextlib.aclosing(IndexHandler(settings)) as ingest:
        yield ingest


@pytest.fixture
def run():
    return mock.Mock(BlockingTask, job_id="job", checkpoint=None)


def test_a_file_that_kills_workers_is_singled_out_and_listed(library, ingest, run):
    def outcome(payload):
        if "poison.txt" in payload:
            return BatchOutcome(payload, None, CRASH)
        return BatchOutcome(payload, ingest.run_batch(run, payload), None)

    step = ingest.coordinate(run, IndexRequest(), None, [])
    for _ in range(2):
        step = ingest.coordinate(run, IndexRequest(), step.state, [*map(outcome, step.payloads)])
    assert (step.added, [problem.path for problem in step.failed]) == (1, ["poison.txt"])
    assert library.states() == {"good.txt": "ready", "poison.txt": "failed"}


def test_any_other_error_fails_the_job_with_its_cause(library, ingest, run):
    [payload], state = ingest.coordinate(run, IndexRequest(), None, [])
    down = JobError(code="chroma_unavailable", message="Cannot reach Chroma.")
    with pytest.raises(CiteloopError, match="Cannot reach Chroma") as raised:
        ingest.coordinate(run, IndexRequest(), state, [BatchOutcome(payload, None, down)])
    assert raised.value.code == "chroma_unavailable"
    assert set(library.states().values()) == {"pending"}
