"""Syncs that overlap or are killed, and servers that die, leave the index right."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from citeloop.errors import UnavailableError
from citeloop.knowledge.store.blobs import BlobStore
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import Change, FileEntry
from citeloop.knowledge.store.vectors import VectorStore
from citeloop.knowledge.sync import SyncObserver
from citeloop.knowledge.sync.plan import SyncPlanner
from citeloop.schemas import IndexRequest, IndexResult
from tests.knowledge.library import plan, run
from tests.processes import ChromaServer, wait_until


class KilledError(Exception):
    pass


def kill():
    raise KilledError


class Interruption(SyncObserver):
    """Does something else at the `nth` pause of a batch."""

    def __init__(self, nth, action):
        self.pauses, self.nth, self.action = itertools.count(), nth, action

    def check(self):
        if next(self.pauses) == self.nth:
            self.action()


# A batch of one new file pauses before it reads, parses, counts tokens (twice) and commits.
# Its slice then pauses before it embeds and commits.
LAST_OF_READING = 4
PAUSES = range(7)


@pytest.mark.parametrize("pause", PAUSES[LAST_OF_READING + 1 :])
def test_a_killed_slice_leaves_the_file_to_keywords_and_can_run_again(library, indexer, pause):
    library.write({"a.txt": "The tide turns."})
    with pytest.raises(KilledError):
        run(indexer, plan(indexer).batches[0], Interruption(pause, kill))
    assert (library.found("tide"), library.states()) == (["a.txt"], {"a.txt": "pending"})
    library.sync()
    assert library.found("ebb and flow", mode="vector") == ["a.txt"]
    assert library.states() == {"a.txt": "ready"}


@pytest.mark.parametrize("pause", PAUSES[: LAST_OF_READING + 1])
def test_a_killed_batch_shows_nothing_and_can_run_again(library, indexer, pause):
    library.write({"a.txt": "The tide turns."})
    [batch] = plan(indexer).batches
    with pytest.raises(KilledError):
        run(indexer, batch, Interruption(pause, kill))
    assert library.found("tide") == []
    assert run(indexer, batch).added == 1
    assert library.found("tide", mode="vector") == ["a.txt"]


def test_a_batch_can_be_stopped_while_it_cuts_a_long_text(library, indexer):
    library.write({"a.txt": "The tide turns.\n\n" * 1000})
    with pytest.raises(KilledError):
        run(indexer, plan(indexer).batches[0], Interruption(500, kill))
    assert library.rows("vectors") == 0


def test_a_batch_that_is_delivered_twice_counts_the_same_and_embeds_once(library, indexer):
    library.write({"a.txt": "The tide turns."})
    [batch] = plan(indexer).batches
    assert run(indexer, batch) == IndexResult(added=1, chunks_embedded=1)
    assert run(indexer, batch) == IndexResult(added=1)


@pytest.mark.parametrize("pause", PAUSES)
def test_a_slow_batch_cannot_undo_a_later_edit(library, indexer, pause):
    library.write({"a.txt": "The old rule."})
    [slow] = plan(indexer).batches
    run(indexer, slow, Interruption(pause, lambda: library.sync({"a.txt": "The new rule."})))
    assert library.knowledge.read("a.txt").text == "The new rule."


def test_a_slow_scan_cannot_make_old_work_look_current(library, indexer):
    def edit_then_plan_from_the_old_scan():
        library.write({"a.txt": "The new rule."})
        plan(indexer)
        stale.plan(library.store.catalogue.latest().index_version, lambda *_: True)

    library.write({"a.txt": "The old rule."})
    [slow] = plan(indexer).batches
    stale = SyncPlanner(library.store, library.settings, IndexRequest())
    run(indexer, slow, Interruption(LAST_OF_READING, edit_then_plan_from_the_old_scan))
    assert library.knowledge.read("a.txt").text == "The new rule."


def test_a_slow_batch_cannot_bring_a_deleted_file_back(library, indexer):
    def delete():
        (library.folder / "a.txt").unlink()
        library.sync({"b.txt": "Another."})

    library.write({"a.txt": "The old rule."})
    run(indexer, plan(indexer).batches[0], Interruption(LAST_OF_READING, delete))
    assert list(library.states()) == ["b.txt"]


@pytest.mark.parametrize("pause", PAUSES)
def test_a_slow_batch_survives_a_whole_rebuild(library, indexer, pause):
    library.sync({"b.txt": "Another."})
    library.write({"a.txt": "The tide turns."})
    hasty = library.with_settings(index_grace=0)
    run(indexer, plan(indexer).batches[0], Interruption(pause, lambda: hasty.sync(rebuild=True)))
    assert library.found("tide", mode="vector") == ["a.txt", "b.txt"]


def test_a_batch_writes_again_what_a_sweep_took_from_under_it(library, indexer):
    def sweep_while_it_is_not_pending():
        entry = library.store.catalogue.latest().files.entries["a.txt"]
        library.store.catalogue.commit(lambda _: Change({"a.txt": None}))
        library.with_settings(index_grace=0).sync({"b.txt": "Edited."}, paths=["b.txt"])
        library.store.catalogue.commit(lambda _: Change({"a.txt": entry}))

    library.sync({"b.txt": "Another."})
    library.write({"a.txt": "The tide turns."})
    before_the_commit = Interruption(LAST_OF_READING, sweep_while_it_is_not_pending)
    assert run(indexer, plan(indexer).batches[0], before_the_commit).added == 1
    library.assert_equals_a_fresh_index()


def test_a_sweep_that_died_holds_syncs_up_only_for_a_while(library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.store.catalogue.SWEEP_TIMEOUT", 0.1)
    library.sync()
    catalogue = library.store.catalogue
    catalogue.commit(lambda now: Change(header=replace(now.header, sweeps=1, sweeping="dead")))
    assert library.sync({"a.txt": "The tide turns."}).added == 1


def test_a_sweep_that_wakes_up_late_has_its_damage_mended(library, monkeypatch):
    def freeze_then_delete(vectors, keys):
        monkeypatch.setattr(VectorStore, "delete", delete)
        library.sync({"a.txt": "The tide turns."})
        delete(vectors, keys)

    library.sync({"a.txt": "The tide turns.", "b.txt": "Another."})
    (library.folder / "a.txt").unlink()
    delete = VectorStore.delete
    monkeypatch.setattr(VectorStore, "delete", freeze_then_delete)
    monkeypatch.setattr("citeloop.knowledge.store.catalogue.SWEEP_TIMEOUT", 0.1)
    library.with_settings(index_grace=0).sync()
    assert library.states()["a.txt"] == "pending"
    assert library.sync().chunks_embedded == 1
    library.assert_equals_a_fresh_index()


def test_no_commit_is_lost_among_writers_that_race(library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.store.catalogue._COMMITS_BETWEEN_SNAPSHOTS", 7)

    def write(writer):
        catalogue = KnowledgeStore(library.settings).catalogue
        for number in range(12):
            catalogue.commit(lambda _, path=f"{writer}/{number}": Change({path: FileEntry(size=0)}))

    with ThreadPoolExecutor(4) as writers:
        list(writers.map(write, range(4)))
    assert len(library.states()) == 48
    assert library.rows("catalogue") < 20


def test_a_writer_that_slept_through_a_snapshot_loses_its_race(library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.store.catalogue._COMMITS_BETWEEN_SNAPSHOTS", 2)
    library.sync()
    others, seen = KnowledgeStore(library.settings).catalogue, []

    def doze(now):
        seen.append(len(now.files.entries))
        for number in range(5 if len(seen) == 1 else 0):
            others.commit(lambda _, path=str(number): Change({path: FileEntry(size=0)}))
        return Change({"late": FileEntry(size=0)})

    KnowledgeStore(library.settings).catalogue.commit(doze)
    assert seen == [0, 5]
    assert len(library.states()) == 6


def test_searches_see_one_whole_version_while_two_syncs_run(make_library):
    def edition(number):
        return f"# North\n\nLamp edition {number}.\n\n# South\n\nLamp edition {number} too."

    def keep_syncing(rebuild):
        while not enough.is_set():
            library.sync(rebuild=rebuild)

    library, enough = make_library(), threading.Event()
    library.sync({"lamp.md": edition(0)})
    with ThreadPoolExecutor(2) as pool:
        syncs = [pool.submit(keep_syncing, rebuild) for rebuild in (False, True)]
        try:
            for number in range(1, 6):
                library.write({".draft": edition(number)})
                (library.folder / ".draft").replace(library.folder / "lamp.md")
                wait_until(lambda n=number: f"edition {n}" in whole_version(library))
        finally:
            enough.set()
    assert [sync.result() for sync in syncs] == [None, None]
    library.assert_equals_a_fresh_index()


def whole_version(library):
    for mode in ("keyword", "vector", "hybrid"):
        north, south = library.knowledge.search("lamp", mode=mode).results
        assert north.version == south.version
    return north.text


def test_chroma_killed_in_mid_write_loses_nothing(make_library, tmp_path, monkeypatch):
    put, writes = BlobStore.put, itertools.count()

    def put_while_it_dies(store, blobs):
        killer = threading.Timer(0.002, chroma.kill)
        if len(blobs) > 1 and next(writes) == 0:
            killer.start()
            try:
                put(store, blobs)
            finally:
                killer.join()
        else:
            put(store, blobs)

    with ChromaServer(tmp_path) as chroma:
        library = make_library(chroma_url=chroma.url)
        library.sync({"first.txt": "The first note."})
        assert library.found("note") == ["first.txt"]
        monkeypatch.setattr(BlobStore, "put", put_while_it_dies)
        with pytest.raises(UnavailableError, match=r"Cannot reach Chroma.*CITELOOP_CHROMA_URL"):
            library.sync({f"{n}.txt": f"The note {n}." for n in range(40)})
        with pytest.raises(UnavailableError):
            library.found("note")
        chroma.start()
        assert library.sync() == IndexResult(added=40, unchanged=1, chunks_embedded=40)
        library.assert_equals_a_fresh_index()
