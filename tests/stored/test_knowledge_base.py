"""A knowledge base that a released version stored still opens, with nothing embedded again.

Each archive holds the data folder, Chroma's own files and the search cache, and is never made
again. If a change fails here, raise the format's number and write a migration.
"""

import json
import shutil
from pathlib import Path

import pytest

from citeloop.knowledge.store.blobs import BlobStore
from citeloop.schemas import Owner
from tests.processes import ChromaServer
from tests.stored.make_knowledge_base import HANDBOOK, LOG, OWNER, UPLOAD, open_library

ARCHIVES = ["knowledge-base-1.zip"]
DOCUMENTS = {
    "empty.txt": ("skipped", None),
    "handbook.md": ("ready", "7c6f8c324740f7aa"),
    "log.txt": ("ready", "7d554a00f147b564"),
    "manual.pdf": ("ready", "0e747a166068e47b"),
    "note.txt": ("ready", "5a4d201136e56ce3"),
    "old/copy.md": ("pending", "7c6f8c324740f7aa"),
    "share/Fähre.txt": ("ready", "1a89edd0dc77b6c8"),
    "torn.pdf": ("failed", None),
    "uploads/invoices.csv": ("ready", "4afaad66d4b6a953"),
}


def unpacked(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).with_name(request.param), root)
    with ChromaServer(root) as chroma:
        yield open_library(root, chroma)


stored = pytest.fixture(unpacked, name="stored", scope="module", params=ARCHIVES)
own_copy = pytest.fixture(unpacked, name="own_copy", params=ARCHIVES)


@pytest.fixture(params=["stored cache", "no cache"])
def host(request, stored, tmp_path):
    return stored if request.param == "stored cache" else stored.with_settings(home=tmp_path)


def catalogue(library):
    return {item.path: (item.state, item.version) for item in library.knowledge.documents().items}


def test_the_catalogue_lists_every_file(stored):
    assert catalogue(stored) == DOCUMENTS
    manual = stored.knowledge.document("manual.pdf")
    assert (manual.size, manual.characters, manual.pages) == (1388, 40, 3)
    assert "scanned page 2" in manual.warnings[0]
    assert "corrupt" in stored.knowledge.document("torn.pdf").reason
    state = stored.knowledge.state()
    assert (state.ready, state.pending, state.skipped) == (7, 1, 2)
    assert state.synced_at > manual.indexed_at


def test_documents_are_read_whole_and_by_page(host):
    assert host.knowledge.read("handbook.md").text == HANDBOOK
    assert host.knowledge.read("log.txt").text == LOG
    assert host.knowledge.read("manual.pdf", page=3).text == "Grease the propeller."


def test_patterns_match_only_what_was_current(host):
    assert [match.text for match in host.knowledge.grep("lunch|draft").matches] == [
        "Lunch is at one."
    ]


def test_vectors_find_a_passage_by_its_meaning(host):
    [found] = host.knowledge.search("holiday allowance", k=1, mode="vector").results
    assert (found.path, found.start, found.end) == ("handbook.md", 0, 54)
    assert found.heading == "Handbook > Leave"
    assert found.similarity == pytest.approx(0.353, abs=0.02)


@pytest.mark.parametrize(
    ("query", "path", "page"),
    [
        ("propellers", "manual.pdf", 3),
        ("Fähre", "share/Fähre.txt", None),
        ("INV-2024-117", "uploads/invoices.csv", None),
    ],
)
def test_keywords_score_the_same_in_the_stored_cache_and_a_new_one(
    stored, tmp_path, query, path, page
):
    [old], [new] = (
        host.knowledge.search(query, mode="keyword").results
        for host in (stored, stored.with_settings(home=tmp_path))
    )
    assert (old.path, old.page) == (new.path, new.page) == (path, page)
    assert old.score == pytest.approx(new.score)


def test_a_memory_is_recalled_for_its_owner_alone(stored):
    memories = stored.base.view(OWNER).memories
    [memory] = memories.recall("How many days of leave do I get?")
    assert (memory.answer, memory.citations[0].source) == ("27 days. [1]", "handbook.md")
    assert memories.list().items == [memory]
    assert stored.base.view(Owner(key=OWNER.key)).memories.list().items == []


def test_a_second_answer_replaces_the_stored_memory(own_copy):
    memories = own_copy.base.view(OWNER).memories
    [old] = memories.list().items
    memories.remember(old.question, "Twenty-seven. [1]", old.citations)
    assert [new.answer for new in memories.list().items] == ["Twenty-seven. [1]"]


def test_a_sync_embeds_only_the_table_until_a_file_changes(own_copy):
    result = own_copy.with_settings(index_grace=0).sync()
    # The embedder now reads a table with each column's name once.
    assert (result.added, result.removed, result.chunks_embedded) == (0, 0, 1)
    assert catalogue(own_copy) == DOCUMENTS | {"old/copy.md": ("ready", "7c6f8c324740f7aa")}
    assert own_copy.found("holiday allowance", k=1, mode="vector") == ["handbook.md"]
    assert own_copy.sync({"handbook.md": HANDBOOK.replace("27", "30")}).chunks_embedded == 1


def test_an_upload_is_read_again_from_its_stored_bytes(own_copy):
    assert own_copy.sync(rebuild=True, paths=["uploads"]).updated == 1
    assert own_copy.knowledge.document("uploads/invoices.csv").size == len(UPLOAD)
    assert own_copy.matched("Supplier: Oddling Forge") == ["uploads/invoices.csv"]


def test_a_share_is_still_known_as_one(own_copy):
    (own_copy.folder / "share/Fähre.txt").unlink()
    assert [problem.path for problem in own_copy.sync(paths=["share"]).failed] == ["share"]


def test_a_new_commit_spells_its_keys_as_the_stored_ones_do(own_copy, monkeypatch):
    """During an upgrade, the older processes read what the newer ones write."""

    def keys_in_the_log():
        [collection] = own_copy.collections("catalogue")
        log, keys = BlobStore(collection, "generation"), set()
        for _, commit in log.get(list(log.all_keys())):
            json.loads(commit, object_hook=keys.update)
        return keys

    stored_keys = keys_in_the_log()
    monkeypatch.setattr("citeloop.knowledge.store.catalogue._COMMITS_BETWEEN_SNAPSHOTS", 1)
    own_copy.sync()
    # Older processes pass over a key that they do not know.
    added = {"tables", "chunks", "title"}
    assert {"recipe", "restates", "space", "spaces"} <= keys_in_the_log() <= stored_keys | added
