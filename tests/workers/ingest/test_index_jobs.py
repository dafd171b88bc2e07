"""Index jobs on real Celery workers."""

import contextlib
import shutil

import pytest

from citeloop.events import parse_event
from citeloop.jobs.store import JobStore
from citeloop.schemas import IndexRequest, IndexResult
from tests.knowledge.library import Library, pdf
from tests.readers.scans import scan
from tests.workers.forked import ForkedWorker


def long_pdf(word):
    """Padded to a size that gets a batch of its own."""
    pages = pdf([f"{word} {'x' * (n % 9)} {7 * n}." for n in range(500)])
    return pages + b"\n" * 200_000


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url):
    library = Library(make_settings(redis_url=redis_url, chroma_url=chroma_url, lease=2))
    with ForkedWorker(library.settings, "ingest") as worker:
        yield library, worker


@pytest.fixture
async def store(service):
    async with contextlib.aclosing(JobStore(service[0].settings)) as store:
        yield store


@pytest.fixture
async def library(service, store):
    """Emptied after each test, for the next."""
    library, _ = service
    yield library
    shutil.rmtree(library.folder, ignore_errors=True)
    library.write({".citeloopignore": ""})
    assert (await index(store)).status == "succeeded"


async def trace(store, job, until=lambda event: False):
    events = []
    async with contextlib.aclosing(store.follow("index", job.id)) as stream:
        async for _, text in stream:
            events.append(parse_event(text))
            if until(events[-1]):
                break
    return events


async def index(store, **request):
    job = await store.submit_index(IndexRequest(**request))
    await trace(store, job)
    return await store.get("index", job.id)


def has_detail(event):
    return event.type == "progress" and (event.detail or "").startswith("page")


async def test_a_job_reports_progress_and_ends_with_its_counts(library, store):
    library.write({"a.txt": "Tide.", "b.txt": "Wind." + "\n" * 300_000, "torn.pdf": b"%PDF-1.4"})
    events = await trace(store, await store.submit_index(IndexRequest()))
    progress = [(event.done, event.total) for event in events if event.type == "progress"]
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == ((0, 3), (3, 3))
    result = events[-1].result
    assert (result.added, result.chunks_embedded) == (2, 2)
    assert [problem.path for problem in result.failed] == ["torn.pdf"]


async def test_a_missing_folder_fails_the_job_but_not_an_upload(library, store):
    shutil.rmtree(library.folder)
    assert (await index(store)).error.code == "folder_missing"
    library.knowledge.put_upload("uploads/memo.txt", b"A memo.")
    assert (await index(store, paths=["uploads/memo.txt"])).result.added == 1
    library.knowledge.delete_upload("uploads/memo.txt")


async def test_a_long_file_holds_no_other_up_and_a_cancel_keeps_what_is_finished(library, store):
    library.write({"long.pdf": long_pdf("Rule")})
    slow = await store.submit_index(IndexRequest())
    assert (await trace(store, slow, until=has_detail))[-1].detail.endswith("of 500")
    library.write({"note.txt": "A note."})
    assert (await index(store, paths=["note.txt"])).result.added == 1
    assert (await store.cancel("index", slow.id)).status == "cancelled"
    assert library.states() == {"long.pdf": "pending", "note.txt": "ready"}


async def test_a_job_goes_on_after_its_worker_is_killed(service, library, store):
    _, worker = service
    library.write({"long.pdf": long_pdf("Clause"), "note.txt": "Another note."})
    job = await store.submit_index(IndexRequest())
    await trace(store, job, until=has_detail)
    worker.kill()
    assert library.states()["long.pdf"] == "pending"
    worker.start()
    events = await trace(store, job)
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert events[-1].result.model_copy(update={"chunks_embedded": 0}) == IndexResult(added=2)
    assert library.knowledge.grep("^clause").total_matches == 500
    assert library.knowledge.search("Clause xxx 21.", mode="vector").results[0].page == 4


async def test_a_scan_goes_on_from_its_page_after_its_worker_is_killed(service, library, store):
    def pages(events):
        return [event.page for event in events if has_detail(event)]

    _, worker = service
    library.write({"fax.tif": scan(*(f"This is clause {n} of the lease." for n in range(1, 13)))})
    job = await store.submit_index(IndexRequest())
    await trace(store, job, until=has_detail)
    worker.kill()
    worker.start()
    events = await trace(store, job)
    assert pages(events) == sorted(set(pages(events)))
    assert library.knowledge.document("fax.tif").recognised_pages == list(range(1, 13))


async def test_a_long_file_is_embedded_in_slices_with_true_progress(library, store):
    library.write({"fees.md": "".join(f"# Quay {n}\n\nFee {7 * n}.\n\n" for n in range(600))})
    events = await trace(store, await store.submit_index(IndexRequest()))
    told = [(e.embedded, e.chunks) for e in events if e.type == "progress" and e.chunks]
    assert told == sorted(told)
    assert (len(set(told)) > 5, told[-1]) == (True, (600, 600))
    assert events[-1].result == IndexResult(added=1, chunks_embedded=600)


async def test_an_upload_passes_files_that_fill_every_slot(library, store):
    def reading(events):
        return {event.path for event in events if has_detail(event)}

    pages = [f"Rule {'x' * (n % 9)} {7 * n}." for n in range(4000)]
    library.write({"one.pdf": pdf(pages), "two.pdf": pdf(pages[1:])})
    slow, seen = await store.submit_index(IndexRequest()), []
    await trace(store, slow, until=lambda event: len(reading(seen.append(event) or seen)) == 2)
    library.knowledge.put_upload("uploads/memo.txt", b"A memo.")
    assert (await index(store, paths=["uploads/memo.txt"])).result.added == 1
    assert library.knowledge.state().ready == 1
    await store.cancel("index", slow.id)
    library.knowledge.delete_upload("uploads/memo.txt")
