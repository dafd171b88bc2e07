"""A scan takes turns with other work. One handler stands for a worker with one slot."""

import contextlib

from citeloop.schemas import IndexRequest
from tests.jobs.conftest import JobRig
from tests.knowledge.library import Library
from tests.readers.scans import scan
from workers.ingest.handler import IndexHandler

OWN_BATCH = "\n" * 300_000


async def test_files_of_this_job_and_of_a_later_one_pass_a_scan(settings, monkeypatch):
    monkeypatch.setattr("workers.ingest.handler._OCR_TURN_SECONDS", 1e-9)
    monkeypatch.setattr("citeloop.knowledge.sync.ocr_turn._WORK_PER_CATCH_UP", 0)
    pages = [f"This is clause {number}." for number in range(1, 5)]
    library = Library(settings).write({"fax.tif": scan(*pages), "large.txt": f"Tide.{OWN_BATCH}"})
    ready = {}
    async with (
        contextlib.aclosing(JobRig(settings)) as rig,
        contextlib.aclosing(IndexHandler(settings)) as handler,
    ):
        job, later = await rig.index(), None
        while rig.waiting("ingest"):
            task = await rig.start("ingest")
            await handler.run(task, task.lease)
            ready |= {path: None for path, state in library.states().items() if state == "ready"}
            if ready and not later:
                library.write({"new/a.txt": f"Wind.{OWN_BATCH}", "new/b.txt": f"Rain.{OWN_BATCH}"})
                later = await rig.store.submit_index(IndexRequest(paths=["new"]))
        ended = await rig.store.get("index", job.id)
    assert list(ready) == ["large.txt", "new/a.txt", "new/b.txt", "fax.tif"]
    assert (ended.result.added, ended.attempts) == (2, 1)
