"""The documents view in Chromium."""

import contextlib
import os
import signal

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from citeloop.events import ProgressEvent
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.task import Task
from citeloop.ui.documents import ROWS
from tests.knowledge.library import pdf
from tests.standins import search_then_cite
from tests.ui.actions import ask, go_to, is_phone, open_sidebar, press
from tests.ui.documents import HOSTILE_NAME

pytestmark = pytest.mark.browser


def test_an_upload_is_listed_cited_and_removed(page, service):
    fact = "The canteen serves eel pie on Fridays."
    page.get_by_role("link", name="Documents").click()
    expect(page.locator(".document", has_text="empty.txt")).to_contain_text("skipped")
    expect(page.locator(".reason")).to_have_text(service.client.documents().items[1].reason)
    expect(page.locator(".document .path").first).to_have_text(HOSTILE_NAME)
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)

    with page.expect_response(lambda response: "upload_file" in response.url):
        file = {"name": "menu.txt", "mimeType": "text/plain", "buffer": fact.encode()}
        page.locator("input[type=file]").set_input_files(file)
    press(page, "Add to the index")
    row = page.locator(".st-key-catalogue .document", has_text="uploads/menu.txt")
    expect(row).to_contain_text("ready")

    service.model.play(search_then_cite(fact))
    page.get_by_role("link", name="Chat").click()
    ask(page, "What does the canteen serve on Fridays?")
    expect(page.locator(".citation .path")).to_have_text("uploads/menu.txt")
    service.client.upload(b"The canteen has closed.", "menu.txt")
    press(page, "Open source")
    expect(page.get_by_role("dialog")).to_contain_text("has changed since")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Documents").click()
    press(page, "Remove")
    press(page, "Keep it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert service.client.read("uploads/menu.txt")
    press(page, "Remove")
    press(page, "Remove it")
    expect(page.locator(".facts")).to_contain_text("1 removed")
    expect(row).to_have_count(0)
    page.get_by_role("link", name="Chat").click()
    expect(page.locator(".citation .stale")).to_contain_text("removed since")


@contextlib.contextmanager
def paused(process):
    os.kill(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process.pid, signal.SIGCONT)


def test_indexing_shows_a_progress_bar_and_then_its_outcome(page, service):
    (service.settings.data / "new.txt").write_text("A new mast stands at the north pier.")
    page.get_by_role("link", name="Documents").click()

    with paused(service.ingest):
        press(page, "Sync the folder")
        expect(page.get_by_role("progressbar")).to_be_visible()

    expect(page.locator(".facts")).to_contain_text("1 added")
    expect(page.locator(".document", has_text="new.txt")).to_contain_text("ready")


@contextlib.contextmanager
def standing_in_for_the_worker(settings, job):
    """Yields a function that reports the job's progress. Playwright has this thread's loop."""
    connection = RedisConnection(settings.replace(lease=3600))
    task = Task(settings, connection, "ingest", job.id)
    with start_blocking_portal() as portal:
        try:
            portal.call(task.acquire)
            portal.call(task.start)
            yield lambda **progress: portal.call(task.progress, ProgressEvent(**progress))
        finally:
            portal.call(connection.aclose)


def test_the_progress_bar_follows_an_index_job_until_cancel(page, service):
    with (
        paused(service.ingest),
        standing_in_for_the_worker(service.settings, service.client.index(wait=False)) as report,
    ):
        page.get_by_role("link", name="Documents").click()
        for done in (1, 3):
            report(done=done, total=4, path=HOSTILE_NAME)
            expect(page.locator(".facts span")).to_have_text(
                [f"Read {done} of 4 files", HOSTILE_NAME]
            )
        expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "18")
        report(done=4, total=4, embedded=50, chunks=100)
        expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "62")
        press(page, "Cancel")
        expect(page.locator(".note", has_text="was cancelled")).to_be_visible()

    expect(page.get_by_role("progressbar")).to_have_count(0)
    assert service.client.index_jobs().items[0].status == "cancelled"


def test_a_long_catalogue_is_paged_and_a_search_starts_at_its_first_page(page, service):
    paths = [f"zoo/{number:02}.txt" for number in range(ROWS + 2)]
    (service.settings.data / "zoo").mkdir()
    for path in paths:
        (service.settings.data / path).touch()
    service.client.index()
    rows = page.locator(".document .path")
    page.get_by_role("link", name="Documents").click()
    press(page, "Next")
    expect(rows.last).to_have_text(paths[-1])

    page.get_by_label("Find a document").fill("ZO")
    page.keyboard.press("Enter")
    expect(rows).to_have_text(paths[:ROWS])
    expect(page.get_by_role("button", name="Previous")).to_be_disabled()
    press(page, "Next")
    expect(rows).to_have_text(paths[ROWS:])
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    press(page, "Previous")
    expect(rows).to_have_text(paths[:ROWS])


def upload(page, files):
    open_sidebar(page)
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    sent = []
    page.on("response", lambda reply: "upload_file" in reply.url and sent.append(reply))
    page.locator("input[type=file]").set_input_files(chosen)
    while len(sent) < len(files):
        page.wait_for_timeout(100)
    press(page, "Add to the index")


def test_a_batch_reports_every_file_and_replaces_none_unasked(any_page, service):
    page, good, torn = any_page, "good.pdf", "torn.pdf"
    for name in (good, torn):
        service.client.upload(pdf(["The first."]), name)
    go_to(page, "Documents")
    if is_phone(page):
        expect(page.get_by_label("Find a document")).to_be_in_viewport()
    unreadable = {f"bad{n}.pdf": b"%PDF-1.4" for n in range(3)} | {"blank.txt": b" "}
    upload(page, unreadable | {"new.txt": b"New.", good: pdf(["The second."]), torn: b"%PDF-1.4"})

    summary = page.locator(".summary")
    expect(summary).to_have_text("7 files: 1 added, 3 failed, 1 skipped, 2 waiting.")
    expect(summary).to_be_in_viewport()
    expect(page.locator(".report .reason")).to_have_count(4)
    assert "first" in service.client.read(f"uploads/{good}").text
    press(page, "Replace")

    expect(summary).to_have_text("7 files: 1 added, 4 failed, 1 replaced, 1 skipped.")
    expect(page.locator(".report .document", has_text=torn)).to_contain_text("was kept")
    assert "second" in service.client.read(f"uploads/{good}").text
    assert "first" in service.client.read(f"uploads/{torn}").text
    for document in service.client.documents("uploads").items:
        service.client.delete_document(document.path)


def test_the_list_follows_the_folder_with_no_click(page, service):
    go_to(page, "Documents")
    expect(page.locator(".document", has_text="handbook.md")).to_be_visible()
    (service.settings.data / "arrival.txt").write_text("A barge has come.")
    service.client.index()
    expect(page.locator(".document", has_text="arrival.txt")).to_contain_text("ready")
