"""The page's process, with no browser."""

import signal
import socket

import httpx
import pytest
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from citeloop.errors import ConfigurationError
from citeloop.stack.ports import free_port
from citeloop.ui.serve import serve
from tests.api.servers import ThreadedApi
from tests.ui.web_page import WebPage


@pytest.fixture(scope="module")
def web_page(make_settings, tmp_path_factory):
    """Started in a folder whose own modules would break whoever imported them."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "api").mkdir()
    for name in ("api/__init__.py", "agent.py", "streamlit.py", "citeloop.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    settings = make_settings(url=f"http://127.0.0.1:{free_port()}")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with WebPage(settings) as process:
            yield process


def open_session(web_page, origin):
    address = web_page.url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, origin=origin, proxy=None)


def drawn(settings):
    def script(settings):
        from citeloop.ui.page import draw_page

        draw_page(settings)

    app = AppTest.from_function(script, args=(settings,), default_timeout=120).run()
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def test_it_starts_beside_an_api_folder_and_an_agent_module(web_page):
    assert httpx.get(f"{web_page.url}/_stcore/health").is_success
    with open_session(web_page, web_page.url):
        pass


def test_the_browser_is_told_to_fetch_nothing_from_elsewhere(web_page):
    assert "default-src 'self'" in httpx.get(web_page.url).headers["content-security-policy"]


def test_a_rebound_host_name_is_refused(web_page):
    assert httpx.get(web_page.url, headers={"Host": "rebound.example"}).status_code == 403


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://localhost:1"])
def test_another_site_cannot_open_a_session(web_page, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_session(web_page, origin)


def test_sigterm_ends_it_without_a_traceback(make_settings):
    with WebPage(make_settings(url=f"http://127.0.0.1:{free_port()}")) as process:
        httpx.get(f"{process.url}/_stcore/health")
        process.child.terminate()
        assert process.child.wait(timeout=60) in (0, -signal.SIGTERM)
    assert "Traceback" not in process.log.read_text()


def test_a_taken_port_says_what_to_do(make_settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = make_settings(url=f"http://127.0.0.1:{free_port()}", port=taken.getsockname()[1])
        with pytest.raises(ConfigurationError, match="--port"):
            serve(settings)


def test_a_service_that_is_down_is_explained(make_settings):
    address = f"http://127.0.0.1:{free_port()}"
    assert address in drawn(make_settings(url=address))


def test_a_service_without_keys_is_not_opened_to_the_network(settings):
    with ThreadedApi(settings) as api:
        assert "Ask about your documents" in drawn(settings.replace(url=api.url))
        exposed = drawn(settings.replace(url=api.url, host="0.0.0.0"))
    assert "Set CITELOOP_API_KEYS" in exposed
    assert "Ask about your documents" not in exposed
