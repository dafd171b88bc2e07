"""The chat and the reviews in Chromium, over the real API and workers."""

import re
import threading
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.processes import Api
from tests.standins import call, cite, fail, say, search_then_cite
from tests.ui.actions import ask, press
from tests.ui.documents import HOSTILE, HOSTILE_NAME, LEAVE, LEAVE_QUESTION, LOCKER, WEB_RESULT
from tests.ui.web_page import WebPage

pytestmark = pytest.mark.browser

SEARCH = call("vector_search", "I will look in the handbook.", query="annual leave")


def query_over_rest(page, service):
    [query_id] = parse_qs(urlsplit(page.evaluate("location.href")).query)["query"]
    return httpx.get(f"{service.client.url}/v1/queries/{query_id}").json()


@pytest.fixture
def held(service):
    """The model searches, then stalls on the first word of its answer until this is set."""
    release = threading.Event()
    service.model.play([SEARCH, cite(LEAVE, hold=release)])
    yield release
    release.set()


def test_the_trace_fills_while_the_run_goes_on_and_survives_a_reload(page, service, held):
    def expect_the_run_so_far():
        expect(page.locator(".event.thought")).to_contain_text("I will look in the handbook.")
        expect(page.locator(".event.action")).to_contain_text('query: "annual leave"')
        expect(page.locator(".event.observation")).to_contain_text(LEAVE)
        expect(page.locator(".draft .text")).to_contain_text("Full-time")
        assert query_over_rest(page, service)["status"] == "running"

    ask(page, LEAVE_QUESTION)
    expect_the_run_so_far()
    page.reload()
    expect_the_run_so_far()

    held.set()
    expect(page.locator(".answer")).to_contain_text("27 days")
    expect(page.locator(".event.end")).to_contain_text("Answered")
    expect(page.locator(".draft")).to_have_count(0)


def test_the_answer_and_its_citations_are_those_of_rest(page, service):
    service.model.play(search_then_cite(LEAVE))
    rest = service.client.ask(LEAVE_QUESTION).result
    [citation] = rest.citations

    ask(page, LEAVE_QUESTION)

    expect(page.locator(".answer.answered")).to_have_text(rest.answer)
    expect(page.locator(".citation .path")).to_have_text([citation.source])
    expect(page.locator(".citation .quote")).to_have_text([citation.quote])
    page.locator(".checks summary").click()
    expect(page.locator(".checks .how")).to_contain_text("judge")
    expect(page.locator(".facts")).to_contain_text(f"{rest.usage.input_tokens} tokens in")
    press(page, "Open source")
    expect(page.locator(".source mark")).to_have_text(citation.quote)
    expect(page.locator(".source")).to_contain_text("The week has 36 hours.")


def test_a_long_trace_scrolls_along_until_stop_cancels_the_run(page, service, held):
    page.set_viewport_size({"width": 1400, "height": 400})
    ask(page, LEAVE_QUESTION)
    expect(page.get_by_text("Whole result")).to_be_in_viewport()
    expect(page.locator(".event.queued")).not_to_be_in_viewport()
    press(page, "Stop")

    expect(page.locator(".note")).to_have_text("Stopped.")
    assert query_over_rest(page, service)["status"] == "cancelled"
    expect(page.get_by_placeholder("Ask about the documents")).to_be_enabled()


def test_a_declined_question_shows_what_was_tried_and_retracted(page, service):
    service.model.play([call("file_read", path="log.txt"), say("Sydney [1]."), say("Sydney.")])
    page.get_by_text("Options").click()
    for label, value in {"Most steps": "3", "Steps between reflections": "1"}.items():
        page.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")

    ask(page, "What is the capital of Australia?")

    expect(page.locator(".answer.declined .tried")).to_contain_text("log.txt")
    expect(page.locator(".answer.declined")).not_to_contain_text("file_read")
    expect(page.locator(".answer")).not_to_contain_text("Sydney")
    expect(page.locator(".event.retracted").first).to_be_attached()
    expect(page.locator(".event.reflection").first).to_be_attached()
    assert len(service.model.prompts) <= 3 + 1
    expect(page.locator(".event.observation")).not_to_contain_text("The log ends here.")
    page.get_by_text("Whole result").click()
    expect(page.locator(".whole")).to_contain_text("The log ends here.")


def test_the_judge_shows_in_the_trace_and_can_be_switched_off(page, service):
    service.model.play([call("file_search", pattern="locker"), cite(LOCKER, "locker")])
    ask(page, "What does the locker label read?")
    expect(page.locator(".event.judgement")).to_contain_text("supported")
    expect(page.locator(".answer.answered")).to_be_visible()

    page.get_by_text("Options").click()
    choice = page.get_by_role("combobox", name="Checked by")
    # The list closes while the options are still sliding open.
    page.evaluate("() => Promise.allSettled(document.getAnimations().map(a => a.finished))")
    choice.scroll_into_view_if_needed()
    choice.press_sequentially("local", delay=100)
    page.get_by_role("option", name="The local model").click()
    ask(page, "What does the locker label read?")

    expect(page.locator(".answer")).to_have_count(2)
    assert len(service.model.judgements) == 1


def test_hostile_text_stays_text(page, service):
    service.model.play([call("file_search", HOSTILE, pattern="locker"), cite(LOCKER, "locker")])
    question = f"What does the locker label read? {HOSTILE}"
    ask(page, question)

    expect(page.locator(".answer")).to_contain_text(HOSTILE.replace("**bold**", "bold"))
    expect(page.locator(".answer strong")).to_have_text("bold")
    for place in (".citation .quote", ".event.thought", ".event.observation"):
        expect(page.locator(place).first).to_contain_text(HOSTILE)
    expect(page.locator(".citation .path")).to_have_text(HOSTILE_NAME)
    expect(page.locator(".thread.open")).to_have_text(question[:200])
    press(page, "Open source")
    expect(page.locator(".source")).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")

    service.model.play(fail(400, HOSTILE))
    ask(page, "And the other locker?")
    expect(page.locator(".note.bad")).to_contain_text("**bold**")

    expect(page.locator("img[src*=pixel], .katex, .stHtml i")).to_have_count(0)
    assert page.title() != "1"
    assert [url for url in page.requested if "pixel" in url] == []
    assert [url for url in page.requested if not url.startswith((service.url, "blob:"))] == []


def test_a_thread_keeps_its_turns_and_can_be_opened_again(page, service):
    tide = WEB_RESULT["content"]
    service.model.play([call("web_search", query="high tide"), cite(tide)])
    ask(page, "When is high tide at Quillmoor?")
    press(page, "Open source")
    expect(page.get_by_role("link", name="Open the web page")).to_have_attribute(
        "href", WEB_RESULT["url"]
    )
    page.keyboard.press("Escape")
    service.model.play(search_then_cite(LEAVE))
    ask(page, LEAVE_QUESTION)
    expect(page.locator(".answer")).to_have_count(2)
    assert "When is high tide" in service.model.prompts[0].text

    press(page, "New chat")
    expect(page.locator(".answer")).to_have_count(0)
    press(page, "Open thread")
    expect(page.locator(".answer")).to_contain_text(["noon", "27 days"])

    thread_id = service.client.threads().items[0].id
    press(page, "Delete this thread")
    expect(page.locator(".answer")).to_have_count(0)
    assert thread_id not in [thread.id for thread in service.client.threads().items]


def test_with_keys_set_the_page_asks_each_browser_for_one(browser, service):
    guarded = service.settings.replace(api_keys="team:open-sesame", api_key="open-sesame")
    with (
        Api(guarded) as api,
        WebPage(guarded.replace(url=api.url)) as web_page,
        browser.new_context() as visitor,
        browser.new_context() as stranger,
    ):
        page, other = visitor.new_page(), stranger.new_page()
        page.goto(f"{web_page.url}/documents")
        page.get_by_role("textbox", name="API key").fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not known")
        page.get_by_role("textbox", name="API key").fill("open-sesame")
        press(page, "Sign in")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

        other.goto(web_page.url)
        expect(other.get_by_role("textbox", name="API key")).to_be_visible()
        press(page, "Sign out")
        expect(page.get_by_role("textbox", name="API key")).to_be_visible()


def test_nothing_outlives_a_change_of_caller_in_another_tab(browser, service):
    def sign_in(tab, key):
        tab.get_by_role("textbox", name="API key").fill(key)
        press(tab, "Sign in")
        expect(tab.get_by_role("button", name="Sign out")).to_be_visible()

    guarded = service.settings.replace(
        api_keys="pat:open-sesame,sam:second-sesame", read_only_keys="sam"
    )
    service.model.play(search_then_cite(LEAVE))
    with (
        Api(guarded) as api,
        WebPage(guarded.replace(url=api.url)) as web_page,
        browser.new_context() as visitor,
    ):
        page, other = visitor.new_page(), visitor.new_page()
        page.goto(web_page.url)
        sign_in(page, "open-sesame")
        page.get_by_text("Options").click()
        page.get_by_label("System prompt").fill("Pat's secret")
        ask(page, LEAVE_QUESTION)
        expect(page.locator(".answer")).to_be_visible()

        other.goto(web_page.url)
        press(other, "Sign out")
        expect(page.locator(".answer")).to_have_count(0)
        sign_in(page, "second-sesame")
        page.get_by_text("Options").click()
        expect(page.get_by_label("System prompt")).to_have_value("")
        expect(page.locator(".thread, .question")).to_have_count(0)

        page.get_by_role("link", name="Documents").click()
        expect(page.locator(".document").first).to_be_visible()
        expect(page.get_by_text(re.compile("Sync|Rebuild|Add documents|Remove"))).to_have_count(0)


def test_a_review_fills_its_grid_and_a_cell_opens_its_quote(page, service):
    go_on = threading.Event()
    service.model.play([call("file_search", pattern="locker"), cite(LOCKER, "locker", hold=go_on)])
    page.get_by_role("link", name="Reviews").click()
    page.get_by_role("button", name="Start the review").click()
    expect(page.get_by_text("Type at least one question.")).to_be_visible()

    page.get_by_label("Question 1").fill("What does the locker label read?")
    page.get_by_label("Heading 1").fill("**Label** <b>")
    page.get_by_role("button", name="Start the review").click()
    expect(page.locator(".cell.pending").first).to_be_visible()
    go_on.set()

    expect(page.locator(".cell.pending")).to_have_count(0)
    expect(page.locator(".cell.head").last).to_have_text("**Label** <b>")
    expect(page.locator(".cell.answered")).to_have_text(LOCKER.rstrip(".") + ".")
    expect(page.locator(".cell.declined").first).to_have_text("Not found.")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert "locker" in download.value.path().read_text()
    page.locator(".cell.answered").click(force=True)
    expect(page.locator(".source mark")).to_contain_text("locker")
