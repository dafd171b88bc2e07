import os
import signal
import subprocess
import sys

import psutil
import pytest

from citeloop.errors import UnreadableFileError
from citeloop.readers.process import ReaderProcess
from tests.processes import wait_until
from tests.readers.files import DEFAULTS, SCAN, pdf_file, read, show, word_file

LONG_PDF = pdf_file(*[show("One more page.")] * 3000)


def parsers(parent=None):
    children = psutil.Process(parent).children()
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "citeloop.readers.process_child" in child.cmdline()]


@pytest.fixture
def others():
    """Parsers that other tests left running in this process."""
    return set(parsers())


def refusal(reader, *arguments):
    with pytest.raises(UnreadableFileError) as raised:
        reader.extract(*arguments)
    return raised.value


def test_one_child_gives_what_reading_in_process_gives(others):
    data, pages = pdf_file(show("Title", size=20) + show("Body text, longer.", y=600), SCAN), []
    with ReaderProcess(DEFAULTS) as reader:
        assert reader.extract(data, "a.pdf", lambda *page: pages.append(page)) == read(data)
        [child] = set(parsers()) - others
        assert refusal(reader, b"", "empty.txt").code == "empty"
        assert reader.extract("é".encode() * 500_000, "long.txt").text == "é" * 500_000
        assert child.is_running()
    assert pages == [(1, 2), (2, 2)]
    assert not child.is_running()


def test_a_parse_that_hangs_is_ended_and_the_next_file_is_read(others):
    def freeze(*_):
        for child in set(parsers()) - others:
            child.suspend()

    with ReaderProcess(DEFAULTS.model_copy(update={"parse_timeout": 1})) as reader:
        error = refusal(reader, LONG_PDF, "long.pdf", freeze)
        assert error.code == "timeout"
        assert "CITELOOP_PARSE_TIMEOUT" in str(error)
        assert reader.extract(b"Next.", "next.txt").text == "Next."


def test_a_parse_that_eats_memory_is_ended():
    with ReaderProcess(DEFAULTS.model_copy(update={"parse_memory_mb": 256})) as reader:
        error = refusal(reader, word_file("<w:p/>" * 6_000_000), "a.docx")
    assert "CITELOOP_PARSE_MEMORY_MB" in str(error)


def test_an_exception_from_the_callback_ends_the_parse(others):
    def cancel(*_):
        raise TimeoutError

    with ReaderProcess(DEFAULTS) as reader:
        with pytest.raises(TimeoutError):
            reader.extract(LONG_PDF, "long.pdf", cancel)
        assert set(parsers()) <= others


def test_a_parse_that_reports_no_pages_can_be_ended_too(others):
    def cancel():
        raise TimeoutError

    with ReaderProcess(DEFAULTS) as reader:
        reader.extract(b"First.", "a.txt")
        [child] = set(parsers()) - others
        child.suspend()
        with pytest.raises(TimeoutError):
            reader.extract(b"Second.", "b.txt", on_wait=cancel)
        assert not child.is_running()


def test_one_death_is_forgiven_and_two_are_blamed_on_the_file(others):
    def kill(done=1, _total=1):
        for child in set(parsers()) - others if done == 1 else ():
            child.kill()

    with ReaderProcess(DEFAULTS) as reader:
        reader.extract(b"First.", "a.txt")
        kill()
        assert reader.extract(b"Second.", "b.txt").text == "Second."
        assert "crashed" in str(refusal(reader, LONG_PDF, "long.pdf", kill))


def test_the_child_dies_with_its_parent():
    script = (
        "from citeloop.readers.process import ReaderProcess, ReadingSettings\n"
        "reader = ReaderProcess(ReadingSettings())\n"
        "print(reader.extract(b'ready', 'a.txt').text, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        parent.stdout.readline()
        [child] = parsers(parent.pid)
        os.kill(parent.pid, signal.SIGKILL)

    def gone():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(gone, "the child to end")
