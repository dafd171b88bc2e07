"""Reading an answer and checking its sources, in Chromium at a laptop's and a phone's size."""

import threading

import pytest
from playwright.sync_api import expect

from tests.readers.files import pdf_file, show
from tests.readers.scans import scan
from tests.standins import call, cite, say, search_then_cite
from tests.ui.actions import ask, is_phone, open_sidebar, press
from tests.ui.documents import LEAVE, LEAVE_QUESTION

pytestmark = pytest.mark.browser

FARE, TIDE, HORN = "The night fare is 85 crowns.", "The tide turns at noon.", "The horn is brass."
DAYS = [f"On day {day} the mast was inspected." for day in range(32)]
FILES = {
    "fares.pdf": pdf_file(show("The day fare is low."), show("Prices") + show(FARE, y=80)),
    "tides.tif": scan(TIDE),
    "parts.html": f"{'<p>A line of the long list.</p>' * 300}<p>{HORN}</p>".encode(),
    "berths.csv": b"Boat,Berth\nKeel,11\nOakum,12\nSprit,13\n",
}


@pytest.fixture(scope="module", autouse=True)
def _files(service):
    for name, data in FILES.items():
        (service.settings.data / name).write_bytes(data)
    service.client.index()


def answer_with(page, service, pattern, sentence):
    service.model.play([call("file_search", pattern=pattern), cite(sentence, pattern)])
    ask(page, f"What of the {pattern}?")
    page.locator(".answer .marker").click()


@pytest.mark.parametrize(("pattern", "fact"), [("night fare", FARE), ("tide turns", TIDE)])
def test_a_pdf_or_a_scan_opens_as_its_page_at_the_quote(any_page, service, pattern, fact):
    answer_with(any_page, service, pattern, fact)

    picture = any_page.locator(".sheet img")
    expect(picture).to_be_visible()
    assert picture.evaluate("picture => picture.naturalWidth") > 500
    expect(any_page.locator(".sheet span")).to_be_in_viewport()
    any_page.get_by_role("dialog").get_by_text("Text", exact=True).click()
    expect(any_page.locator(".source mark")).to_have_text(fact)


def test_a_long_text_opens_at_the_quote_and_can_be_downloaded(any_page, service):
    answer_with(any_page, service, "horn", HORN)

    expect(any_page.locator(".source mark")).to_be_in_viewport()
    whole = service.client.read("parts.html", length=10**6).text.encode()
    for label, data in {"Original": FILES["parts.html"], "Whole text": whole}.items():
        with any_page.expect_download() as download:
            press(any_page, label)
        assert download.value.path().read_bytes() == data
    served = any_page.request.get(download.value.url).headers
    assert served["content-type"] == "application/octet-stream"
    any_page.keyboard.press("Escape")
    expect(any_page.get_by_role("dialog")).to_have_count(0)


def test_a_spreadsheet_citation_names_its_row(any_page, service):
    answer_with(any_page, service, "Oakum", "The boat Oakum has berth 12.")
    expect(any_page.get_by_role("dialog").locator(".place")).to_contain_text("row 2")


def test_a_table_is_drawn_and_its_markers_count_from_one(any_page, service):
    def table(prompt):
        horn, leave = prompt.number_of(HORN), prompt.number_of(LEAVE)
        rows = f"| Horn | {HORN} [{horn}] |\n| Leave | {LEAVE} [{leave}] |"
        return say(f"| Subject | Fact |\n| --- | --- |\n{rows}")

    searches = [call("file_search", pattern=pattern) for pattern in ("annual leave", "horn")]
    service.model.play([*searches, table])
    ask(any_page, "What of the horn and the leave?")

    expect(any_page.locator(".answer td .marker")).to_have_text(["[1]", "[2]"])
    expect(any_page.locator(".citation .quote")).to_have_text([HORN, LEAVE])
    any_page.locator(".answer .marker").last.click()
    expect(any_page.locator(".source mark")).to_have_text(LEAVE)


def test_a_long_answer_opens_at_its_start_and_the_box_keeps_the_focus(any_page, service):
    lines = "\n".join(f"- {day[:-1]} [1]." for day in DAYS)
    service.model.play([call("file_read", path="log.txt"), say(lines)])
    ask(any_page, "When was the mast inspected?")

    expect(any_page.locator(".answer li")).to_have_count(len(DAYS))
    expect(any_page.locator(".checks")).to_be_attached()
    expect(any_page.locator(".answer li").first).to_be_in_viewport()
    expect(any_page.locator(".answer li").last).not_to_be_in_viewport()
    expect(any_page.get_by_placeholder("Ask about the documents")).to_be_focused()


def test_a_source_stays_open_when_a_run_ends(any_page, service):
    service.model.play(search_then_cite(LEAVE))
    ask(any_page, LEAVE_QUESTION)
    expect(any_page.locator(".answer")).to_have_count(1)
    release = threading.Event()
    service.model.play([call("file_search", pattern="horn"), cite(HORN, hold=release)])
    ask(any_page, "What of the horn?")
    expect(any_page.locator(".draft")).to_be_visible()
    any_page.locator(".answer .marker").click()
    expect(any_page.locator(".source mark")).to_have_text(LEAVE)

    release.set()
    expect(any_page.locator(".answer")).to_have_count(2)
    expect(any_page.locator(".source mark")).to_be_visible()


@pytest.mark.parametrize(("length", "limit"), [(8001, "8,000"), (16_001, "16000")])
def test_a_refused_question_stays_in_the_box_with_its_reason_in_view(any_page, length, limit):
    box, question = any_page.get_by_placeholder("Ask about the documents"), "Why? " * 4000
    box.fill(question := question[: length - 1] + "?")
    box.press("Enter")

    expect(any_page.locator(".answer.blocked, .note.bad")).to_contain_text(limit)
    expect(any_page.locator(".answer.blocked, .note.bad")).to_be_in_viewport()
    expect(box).to_have_value(question)


def test_a_thread_has_a_name_and_its_trace_is_within_reach(any_page, service):
    service.model.play(search_then_cite(LEAVE))
    ask(any_page, LEAVE_QUESTION)
    expect(any_page.locator(".answer")).to_be_visible()
    open_sidebar(any_page)
    press(any_page, "New chat")
    expect(any_page.locator(".welcome")).to_be_in_viewport()
    open_sidebar(any_page)
    press(any_page, f"Open thread: {LEAVE_QUESTION}")

    if is_phone(any_page):
        expect(any_page.get_by_role("button", name="New chat")).not_to_be_in_viewport()
    any_page.locator("[class*=st-key-show-] button").click()
    expect(any_page.locator(".event.action")).to_be_in_viewport()


def test_a_mistyped_path_filter_is_named(page):
    page.get_by_text("Options").click()
    page.get_by_label("Only these files or folders").fill("handbok.md")
    page.keyboard.press("Control+Enter")
    ask(page, LEAVE_QUESTION)
    expect(page.locator(".answer")).to_contain_text("matches no document for “handbok.md”")
