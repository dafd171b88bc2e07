"""Any host that reaches Chroma can search, and its cache can come and go."""

import json
import shutil
import socket
import subprocess
import sys

import httpx
import psutil
import pytest
from filelock import FileLock

from citeloop.errors import ConfigurationError, NotFoundError, UnavailableError

FILES = {"tide.txt": "The tide turns at six.", "wind.txt": "The wind drops at dusk."}


def cached(library, pattern):
    return list((library.settings.home / "mirrors").glob(pattern))


def test_a_host_with_no_folder_and_no_shared_disk_has_every_tool(library, tmp_path):
    library.sync(FILES)
    remote = library.with_settings(home=tmp_path / "home", data=tmp_path / "none")
    assert remote.found("tide", k=1) == remote.matched("tide") == ["tide.txt"]
    assert remote.knowledge.read("wind.txt").text == FILES["wind.txt"]


def test_knowledge_bases_that_share_a_server_and_a_home_stay_apart(library):
    library.sync(FILES)
    assert library.matched("tide") == ["tide.txt"]
    other = library.with_settings(knowledge_base=f"{library.settings.knowledge_base}-2")
    assert other.found("tide") == other.matched("tide") == []


def test_readers_that_share_a_cache_each_see_the_newest_text(library):
    readers = [library, library.with_settings()]
    for number in range(4):
        library.sync({"a.txt": f"Edition {number}."})
        assert readers[number % 2].knowledge.read("a.txt").text == f"Edition {number}."


@pytest.mark.parametrize("part", ["*/contents.json", "*/*.texts", "*/passages/meta.json"])
def test_a_damaged_cache_is_built_again(library, part):
    library.sync(FILES)
    library.found("tide")
    cached(library, part)[0].write_bytes(b"{")
    restarted = library.with_settings()
    assert restarted.found("dusk", mode="keyword") == restarted.matched("dusk") == ["wind.txt"]


def test_the_cache_may_be_deleted_under_a_running_process(library):
    library.sync(FILES)
    library.found("tide")
    shutil.rmtree(library.settings.home / "mirrors")
    assert library.matched("tide") == ["tide.txt"]
    library.sync({"more.txt": "Another tide."})
    assert library.matched("tide") == ["more.txt", "tide.txt"]


def test_following_many_edits_leaks_no_text_thread_or_file(library):
    def edit_and_count(number):
        library.sync({"a.txt": f"Edition {number}."})
        library.found("edition")
        return psutil.Process().num_fds() + psutil.Process().num_threads()

    counts = [edit_and_count(number) for number in range(15)]
    assert min(counts[-5:]) < max(counts[:3]) + 5
    [pack] = cached(library, "*/*.texts")
    assert pack.read_bytes().count(b"Edition") == 1


def test_a_cache_that_cannot_be_written_says_what_to_do(library, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="CITELOOP_HOME"):
        library.with_settings(home=tmp_path / "file").found("tide")


def test_a_running_reader_follows_a_chroma_that_was_wiped(library):
    library.sync(FILES)
    library.found("tide")
    for collection in library.collections(""):
        library.store.chroma.delete_collection(collection.name)
    assert library.found("tide") == []
    library.sync()
    assert library.found("tide", k=1) == ["tide.txt"]
    assert len(cached(library, "*/*.texts")) == 1


def test_text_that_chroma_lost_is_counted_as_missing(library):
    library.sync(FILES)
    store = library.store
    text = store.catalogue.latest().files.texts["tide.txt"]
    store.texts(text.index_id).delete([text.key])
    index = library.knowledge.search("tide").index
    assert (index.ready, index.skipped) == (1, 1)
    with pytest.raises(NotFoundError, match="index --rebuild"):
        library.knowledge.read("tide.txt")


def test_a_cache_that_stays_locked_is_an_error_and_not_a_hang(library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.search.local_index.index.LOCK_TIMEOUT", 0.1)
    library.found("tide")
    library.sync(FILES)
    [folder] = cached(library, "*/passages")
    with FileLock(f"{folder.parent}.lock"), pytest.raises(UnavailableError, match="locked"):
        library.found("tide")


def test_an_index_from_a_later_version_is_refused(library, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("citeloop.knowledge.store.catalogue.FORMAT", 2)
        library.sync(FILES)
    for use in (library.knowledge.state, lambda: library.sync(rebuild=True)):
        with pytest.raises(ConfigurationError, match=r"format 2.*Upgrade"):
            use()


def test_a_chroma_that_never_answers_is_an_error_and_not_a_hang(make_library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.store.chroma._TIMEOUT", httpx.Timeout(0.1))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://user:secret@127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UnavailableError, match="did not answer in time") as raised:
            make_library(chroma_url=url).base.ping()
    assert "secret" not in str(raised.value)


def test_searching_imports_no_llamaindex(library):
    library.sync(FILES)
    program = (
        "import json, sys; from citeloop.knowledge.base import KnowledgeBase;"
        "from citeloop.settings import load_settings; from citeloop.schemas import Owner;"
        "knowledge = KnowledgeBase(load_settings()).view(Owner());"
        "light = 'chromadb' not in sys.modules; found = knowledge.search('tide').results[0].path;"
        "print(json.dumps([light, found, 'llama_index' in sys.modules]))"
    )
    command, environment = [sys.executable, "-c", program], library.settings.as_environment()
    assert json.loads(subprocess.check_output(command, env=environment)) == [
        True,
        "tide.txt",
        False,
    ]
