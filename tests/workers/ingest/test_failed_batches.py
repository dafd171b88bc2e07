"""What the coordinating task makes of batches that did not end well."""

import contextlib

import pytest

from citeloop.errors import CiteloopError
from tests.jobs.conftest import JobRig
from tests.knowledge.library import Library
from workers.ingest.handler import IndexHandler

CRASH = CiteloopError("It kept crashing its worker.", code="worker_crashed")


@pytest.fixture
def library(settings):
    return Library(settings).write({"good.txt": "Fine.", "poison.txt": "Deadly."})


async def index(settings, error):
    """Run an index job to its end, and fail each batch that holds poison.txt with `error`."""
    async with (
        contextlib.aclosing(JobRig(settings)) as rig,
        contextlib.aclosing(IndexHandler(settings)) as handler,
    ):
        job = await rig.index()
        while rig.waiting("ingest"):
            task = await rig.start("ingest")
            if task.is_batch and "poison.txt" in task.lease.payload:
                await task.fail(error)
            else:
                await handler.run(task, task.lease)
        return (await rig.store.get("index", job.id)).result


async def test_a_file_that_kills_workers_is_singled_out_and_listed(settings, library):
    result = await index(settings, CRASH)
    assert (result.added, [problem.path for problem in result.failed]) == (1, ["poison.txt"])
    assert library.states() == {"good.txt": "ready", "poison.txt": "failed"}


async def test_any_other_error_fails_the_job_with_its_cause(settings, library):
    down = CiteloopError("Cannot reach Chroma.", code="chroma_unavailable")
    with pytest.raises(CiteloopError, match="Cannot reach Chroma") as raised:
        await index(settings, down)
    assert raised.value.code == "chroma_unavailable"
    assert set(library.states().values()) == {"pending"}
