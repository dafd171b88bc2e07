import contextlib
from types import SimpleNamespace

import pytest

from citeloop.client import Client
from tests.processes import Api, Worker
from tests.standins import ScriptedModel, Tavily
from tests.ui.documents import DOCUMENTS, WEB_RESULT
from tests.ui.web_page import WebPage, open_chromium

SIZES = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 390, "height": 844}}


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url):
    """The API, both workers and the page as real processes, with a scripted model."""
    with ScriptedModel() as model, Tavily([WEB_RESULT]) as web, contextlib.ExitStack() as stack:
        settings = make_settings(
            redis_url=redis_url,
            chroma_url=chroma_url,
            memory=False,
            vector_search_mode="passages",
            **model.settings(),
            **web.settings(),
        )
        for name, text in DOCUMENTS.items():
            (settings.data / name).write_text(text)
        stack.enter_context(Worker(settings, "queries"))
        ingest = stack.enter_context(Worker(settings, "ingest"))
        api = stack.enter_context(Api(settings))
        web_page = stack.enter_context(WebPage(settings.replace(url=api.url)))
        client = stack.enter_context(Client(api.url))
        client.index()
        yield SimpleNamespace(
            settings=settings, model=model, client=client, ingest=ingest, url=web_page.url
        )


@pytest.fixture(scope="module")
def browser():
    """Not of the session: Playwright's event loop would stand in the way of async tests."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with open_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def tabs(browser):
    """One context for all tests, so that Streamlit's scripts come from the browser's cache."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(60_000)
        context.add_init_script("localStorage.clear()")  # It remembers a closed sidebar.
        yield context


@pytest.fixture
def page(tabs, service):
    with tabs.new_page() as tab:
        tab.requested = []
        tab.on("request", lambda request: tab.requested.append(request.url))
        tab.goto(service.url)
        yield tab


@pytest.fixture(params=["laptop", "phone"])
def any_page(request, tabs, service):
    with tabs.new_page() as tab:
        tab.set_viewport_size(SIZES[request.param])
        tab.goto(service.url)
        yield tab
