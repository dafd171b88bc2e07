"""A file is found by keyword once it is read, and its vectors follow in slices."""

import os
import threading
from datetime import date

import pytest

from citeloop.knowledge.search.local_index.folder import IndexFolder
from citeloop.knowledge.sync import SyncObserver
from citeloop.schemas import IndexRequest
from tests.knowledge.library import plan

LONG = "".join(f"# Berth {n}\n\nIts fee is {7 * n}.\n\n" for n in range(40))


@pytest.fixture(autouse=True)
def _small_slices(monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.sync.slices._CHUNKS_PER_SLICE", 16)


def read(library, indexer, files):
    library.write(files)
    for batch in plan(indexer).batches:
        indexer.read(batch, SyncObserver())
    return indexer.slices(IndexRequest())


def test_results_say_how_much_is_still_to_be_embedded(library, indexer):
    slices, left = read(library, indexer, {"fees.md": LONG}), []
    assert library.rows("vectors") == 0
    for part in slices:
        found = library.knowledge.search("berth 31")
        assert found.results[0].heading == "Berth 31"
        assert (found.index.embedding, found.index.chunks) == (1, 40)
        left.append(found.index.unembedded)
        indexer.embed(part, SyncObserver())
    assert left == [40, 24, 8]
    assert (library.knowledge.state().unembedded, library.states()) == (0, {"fees.md": "ready"})
    library.assert_equals_a_fresh_index()


def test_an_embedded_slice_does_not_make_a_host_open_its_index_again(library, indexer, monkeypatch):
    slices = read(library, indexer, {"fees.md": LONG})
    library.knowledge.search("berth")
    update, updates = IndexFolder.update, []
    monkeypatch.setattr(IndexFolder, "update", lambda *a: updates.append(a) or update(*a))
    for part in slices:
        indexer.embed(part, SyncObserver())
        found = library.knowledge.search("berth 31")
    assert (found.results[0].heading, found.index.unembedded, updates) == ("Berth 31", 0, [])

    os.utime(library.settings.data / "fees.md", (10**9, 10**9))
    library.sync()
    assert library.found("berth", before=date(2002, 1, 1))[0] == "fees.md"
    assert len(updates) == 1


def test_a_file_with_no_vectors_yet_can_come_first(library, indexer):
    library.sync({f"{n}.txt": f"The ferry fare on line {n} is low." for n in range(8)})
    read(library, indexer, {"new.txt": "The night ferry fare is doubled."})
    [best] = library.knowledge.search("night ferry fare", k=1).results
    assert (best.path, best.similarity > 0.5) == ("new.txt", True)


def test_slices_of_a_file_that_has_changed_since_are_dropped(library, indexer):
    slices = read(library, indexer, {"fees.md": LONG})
    library.sync({"fees.md": "No fees."})
    assert [indexer.embed(part, SyncObserver()) for part in slices] == [0, 0, 0]
    library.assert_equals_a_fresh_index()


def test_a_slice_that_chroma_lost_is_cut_again(library, indexer):
    first, *_ = read(library, indexer, {"fees.md": LONG})
    library.store.texts(first.index_id).delete([first.key])
    library.sync()
    library.sync()
    library.assert_equals_a_fresh_index()


def test_a_host_builds_its_keyword_index_before_the_first_search(library, monkeypatch):
    def update_and_tell(*arguments):
        snapshot = update(*arguments)
        builders.append(threading.current_thread())
        built.set()
        return snapshot

    library.sync({"a.txt": "The tide turns."})
    update, builders, built = IndexFolder.update, [], threading.Event()
    monkeypatch.setattr(IndexFolder, "update", update_and_tell)
    with library.base.following():
        assert built.wait(60)
        assert library.found("tide", mode="keyword") == ["a.txt"]
    assert threading.current_thread() not in builders
