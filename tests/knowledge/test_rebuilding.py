"""Rebuilds, other embedders, and the erasing of what is no longer used."""

import pytest

from citeloop.errors import ConflictError, UnavailableError
from citeloop.knowledge.sync import Indexer
from citeloop.schemas import IndexRequest, IndexResult
from tests.knowledge.library import plan, run

FILES = {
    "tide.txt": "The tide turns at six.",
    "wind.txt": "The wind drops at dusk." + "\n" * 300_000,
}


def test_a_rebuild_embeds_everything_again(library):
    library.sync(FILES)
    assert library.sync(rebuild=True) == IndexResult(updated=2, chunks_embedded=2)


def test_a_rebuild_with_paths_embeds_only_those(library):
    library.sync(FILES)
    result = library.sync(rebuild=True, paths=["tide.txt"])
    assert result == IndexResult(updated=1, chunks_embedded=1)


def test_every_document_is_found_once_at_each_step_of_a_rebuild(library, indexer):
    library.sync(FILES)
    for batch in plan(indexer, rebuild=True).batches:
        for mode in ("hybrid", "vector", "keyword"):
            assert sorted(library.found("the", mode=mode)) == sorted(FILES)
        run(indexer, batch)
    assert sorted(library.found("the", mode="vector")) == sorted(FILES)


def test_the_next_sync_completes_a_rebuild_that_was_cancelled(library, indexer):
    library.sync(FILES)
    run(indexer, plan(indexer, rebuild=True).batches[0])
    assert library.sync() == IndexResult(updated=1, unchanged=1, chunks_embedded=1)


def test_a_rebuild_that_is_planned_twice_starts_once(library, indexer):
    library.sync(FILES)
    first, second = indexer.plan(IndexRequest(rebuild=True), "job").batches
    run(indexer, first)
    [again] = indexer.plan(IndexRequest(rebuild=True), "job").batches
    assert again.files == second.files


def test_another_embedder_needs_a_rebuild_and_says_so(library, other_embedder):
    library.sync(FILES)
    changed = library.with_settings(embedding_model=other_embedder)
    for use in (changed.sync, lambda: changed.found("tide")):
        with pytest.raises(ConflictError, match=r"all-MiniLM-L6-v2.*index --rebuild"):
            use()
    assert changed.sync(rebuild=True).updated == 2
    assert sorted(changed.found("tide", mode="vector")) == sorted(FILES)
    with pytest.raises(ConflictError):
        library.found("tide")


def test_keywords_find_what_a_new_embedder_has_not_reached(library, other_embedder):
    library.sync(FILES)
    changed = library.with_settings(embedding_model=other_embedder)
    plan(Indexer(changed.settings), rebuild=True)
    assert changed.found("dusk") == ["wind.txt"]


def test_a_rebuild_mends_an_index_whose_vectors_were_dropped(library):
    library.sync(FILES)
    library.store.chroma.delete_collection(library.collections("vectors")[0].name)
    with pytest.raises(UnavailableError, match="index --rebuild"):
        library.found("tide")
    library.sync(rebuild=True)
    assert library.found("tide", k=1) == ["tide.txt"]


def test_old_text_stays_for_the_grace_period_and_is_then_erased(library):
    """A file has two rows of text: what was read, and the original."""
    library.sync({"a.txt": "First.", "b.txt": "Kept."})
    library.sync({"a.txt": "Second."})
    assert (library.rows("texts"), library.rows("vectors")) == (6, 3)
    library.with_settings(index_grace=0).sync()
    assert (library.rows("texts"), library.rows("vectors")) == (4, 2)
    library.assert_equals_a_fresh_index()


def test_the_collections_that_a_rebuild_left_are_dropped(make_library):
    library = make_library(index_grace=0)
    library.sync(FILES)
    library.sync(rebuild=True)
    assert len(library.collections("vectors")) == len(library.collections("texts")) == 1


def test_vectors_in_their_grace_period_do_not_crowd_out_live_ones(library):
    bees = "".join(f"# Bee {n}\n\nHoney.\n\n" for n in range(130))
    library.sync({"bees.md": bees, "tax.txt": "Returns are due in May."})
    (library.folder / "bees.md").unlink()
    library.sync()
    assert library.found("bees and honey", mode="vector") == ["tax.txt"]
