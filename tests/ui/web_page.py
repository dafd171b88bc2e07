"""The page as a child process, and a browser to look at it."""

import contextlib
import shutil
import sys

from citeloop.stack.ports import free_port
from tests.processes import Process, is_listening

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


class WebPage(Process):
    def __init__(self, settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-P", "-m", "citeloop.ui"]
        environment = settings.replace(port=port).as_environment()
        log = settings.home / f"ui-{port}.log"
        super().__init__(command, log, environment, lambda: is_listening(port))


@contextlib.contextmanager
def open_chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    assert path, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        with contextlib.closing(browser):
            yield browser
