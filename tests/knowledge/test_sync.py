"""The index follows the folder, and does no work twice."""

import errno
import os
import shutil

import pytest

from citeloop.errors import ConfigurationError, InvalidInputError, NotFoundError
from citeloop.knowledge.sync import SyncObserver
from citeloop.schemas import IndexResult
from tests.knowledge.library import pdf, plan, run

HANDBOOK = (
    "# Leave\n\nStaff get 27 days.\n\n# Travel\n\nBook the ferry.\n\n# Pay\n\nIt comes monthly."
)


def test_a_new_file_is_searchable_after_a_sync(library):
    assert library.sync({"handbook.md": HANDBOOK}) == IndexResult(added=1, chunks_embedded=3)
    assert library.found("holiday allowance", k=1) == ["handbook.md"]
    assert library.knowledge.state().synced_at is not None


def test_an_unchanged_file_is_not_even_opened(library, monkeypatch):
    library.sync({"handbook.md": HANDBOOK})
    monkeypatch.delattr("citeloop.knowledge.sync.batch.read_file")
    assert library.sync() == IndexResult(unchanged=1)


def test_a_file_saved_again_with_the_same_bytes_is_unchanged(library):
    library.sync({"handbook.md": HANDBOOK})
    assert library.sync({"handbook.md": HANDBOOK}) == IndexResult(unchanged=1)


def test_an_edit_embeds_only_the_chunk_that_changed(library):
    library.sync({"handbook.md": HANDBOOK})
    result = library.sync({"handbook.md": HANDBOOK.replace("27 days", "thirty days")})
    assert result == IndexResult(updated=1, chunks_embedded=1)
    assert library.matched("thirty") == ["handbook.md"]
    assert all("27" not in p.text for p in library.knowledge.search("27 days").results)


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(library):
    library.sync({"a.txt": "The code is 1111."})
    before = (library.folder / "a.txt").stat()
    library.write({"a.txt": "The code is 2222."})
    os.utime(library.folder / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.sync().updated == 1


def test_a_rename_and_a_copy_embed_nothing(library):
    library.sync({"handbook.md": HANDBOOK})
    (library.folder / "handbook.md").rename(library.folder / "renamed.md")
    assert library.sync({"old/copy.md": HANDBOOK}) == IndexResult(added=2, removed=1)
    assert library.found("ferry", k=2) == ["old/copy.md", "renamed.md"]


def test_a_moved_file_is_never_out_of_the_index(library, indexer):
    library.write({"a.txt": "The tide turns."})
    os.utime(library.folder / "a.txt", ns=(0, 1_700_000_000_123_456_000))
    library.sync()
    (library.folder / "a.txt").rename(library.folder / "b.txt")
    plan(indexer)
    assert library.found("tide") == ["b.txt"]


def test_files_that_only_look_alike_do_not_lend_each_other_text(library, indexer):
    def unpack(name, text):
        library.write({name: text})
        os.utime(library.folder / name, (0, 1_700_000_000))

    unpack("a.txt", "Tide.")
    library.sync()
    (library.folder / "a.txt").unlink()
    unpack("b.txt", "Wind.")
    plan(indexer)
    assert library.found("tide") == []


def test_deleting_one_copy_keeps_the_other(make_library):
    library = make_library(index_grace=0)
    library.sync({"a.md": HANDBOOK, "b.md": HANDBOOK})
    (library.folder / "a.md").unlink()
    library.sync()
    assert library.found("ferry", k=1, mode="vector") == ["b.md"]


def test_a_deleted_file_leaves_every_tool(library):
    library.sync({"secret.txt": "The vault is behind the clock.", "other.txt": "Lunch is at noon."})
    assert library.matched("vault") == ["secret.txt"]
    (library.folder / "secret.txt").unlink()
    assert library.sync() == IndexResult(removed=1, unchanged=1)
    for mode in ("hybrid", "vector", "keyword"):
        assert "secret.txt" not in library.found("vault", mode=mode)
    assert library.matched("vault") == []
    assert library.knowledge.versions(["secret.txt"]) == {}
    assert list(library.states()) == ["other.txt"]
    with pytest.raises(NotFoundError):
        library.knowledge.read("secret.txt")


def test_a_job_with_paths_touches_only_those(library):
    library.sync({"in/a.txt": "one", "in/gone.txt": "two", "inner.txt": "three", "out.txt": "four"})
    (library.folder / "in/gone.txt").unlink()
    (library.folder / "out.txt").unlink()
    result = library.sync({"in/a.txt": "uno", "inner.txt": "tres", "new.txt": "5"}, paths=["in"])
    assert result == IndexResult(updated=1, removed=1, chunks_embedded=1)
    assert list(library.states()) == ["in/a.txt", "inner.txt", "out.txt"]
    assert library.matched("three") == ["inner.txt"]


def test_a_path_cannot_leave_the_folder(library):
    with pytest.raises(InvalidInputError, match="not a path in the data folder"):
        library.sync(paths=["../elsewhere"])


def test_unreadable_files_are_listed_by_every_sync_and_the_rest_goes_on(library):
    library.write({"good.txt": "Fine.", "blank.pdf": pdf([""]), "torn.pdf": b"%PDF-1.4 torn"})
    for result in (library.sync(), library.sync()):
        assert [problem.path for problem in result.skipped] == ["blank.pdf"]
        assert [problem.path for problem in result.failed] == ["torn.pdf"]
    assert library.states() == {"blank.pdf": "skipped", "good.txt": "ready", "torn.pdf": "failed"}
    assert library.knowledge.document("torn.pdf").reason == result.failed[0].reason
    assert library.knowledge.state().skipped == 2


def test_a_file_that_turns_unreadable_loses_its_old_text(library):
    library.sync({"price.pdf": pdf(["The price is forty crowns."])})
    assert library.sync({"price.pdf": b"%PDF-1.4 torn"}).failed[0].path == "price.pdf"
    assert library.found("price") == []
    with pytest.raises(NotFoundError, match="has no text"):
        library.knowledge.read("price.pdf")


def test_a_file_over_a_limit_is_tried_again_when_the_limit_is_raised(library):
    library.write({"padded.txt": "Short." + "\n" * 1_100_000})
    assert library.with_settings(max_file_mb=1).sync().failed[0].path == "padded.txt"
    assert library.with_settings(max_file_mb=2).sync().added == 1


def test_a_new_reader_reads_every_file_again_and_embeds_nothing(library, monkeypatch):
    library.sync({"handbook.md": HANDBOOK})
    monkeypatch.setattr("citeloop.knowledge.sync.plan.READER_VERSION", 1000)
    assert library.sync() == IndexResult(updated=1)


def test_a_file_that_an_older_reader_read_answers_until_it_is_read_again(
    library, indexer, monkeypatch
):
    library.sync({"handbook.md": HANDBOOK, "empty.txt": ""})
    monkeypatch.setattr("citeloop.knowledge.sync.plan.READER_VERSION", 1000)
    plan(indexer)
    assert library.states() == {"empty.txt": "pending", "handbook.md": "pending"}
    assert library.knowledge.read("handbook.md").text == HANDBOOK


def test_a_folder_that_is_empty_from_the_start_is_no_error(library):
    assert library.sync() == IndexResult()
    assert library.found("anything") == library.matched("anything") == []


def test_a_missing_folder_erases_nothing(library):
    library.sync({"handbook.md": HANDBOOK})
    shutil.rmtree(library.folder)
    with pytest.raises(ConfigurationError, match="Cannot open the data folder"):
        library.sync()
    assert library.states() == {"handbook.md": "ready"}


@pytest.mark.parametrize("request_", [{}, {"rebuild": True}, {"paths": ["handbook.md"]}])
def test_a_folder_that_is_suddenly_empty_erases_nothing(library, request_):
    library.sync({"handbook.md": HANDBOOK})
    (library.folder / "handbook.md").unlink()
    with pytest.raises(ConfigurationError, match=r"really remove them.*\.citeloopignore"):
        library.sync(**request_)
    assert library.states() == {"handbook.md": "ready"}


def test_an_ignore_file_confirms_that_the_folder_was_emptied(library):
    library.sync({"handbook.md": HANDBOOK})
    (library.folder / "handbook.md").unlink()
    assert library.sync({".citeloopignore": ""}) == IndexResult(removed=1)


def test_a_share_that_is_unmounted_in_mid_sync_erases_nothing(library, indexer):
    library.sync({"handbook.md": HANDBOOK})
    library.write({"handbook.md": "Edited."})
    [batch] = plan(indexer).batches
    (library.folder / "handbook.md").unlink()
    with pytest.raises(ConfigurationError, match="has become empty"):
        run(indexer, batch)
    assert library.matched("ferry") == ["handbook.md"]


def test_a_subfolder_that_was_emptied_loses_its_documents(library):
    library.sync({"old/handbook.md": HANDBOOK, "note.txt": "Lunch is at noon."})
    (library.folder / "old/handbook.md").unlink()
    assert library.sync() == IndexResult(removed=1, unchanged=1)


def cut_off(monkeypatch, folder, code):
    """Makes everything under `folder` fail to open. Permissions would not hold root back."""
    for name, real in (("scandir", os.scandir), ("open", os.open)):

        def guarded(path, *arguments, real=real, **options):
            if str(path).startswith(str(folder)):
                raise OSError(code, os.strerror(code))
            return real(path, *arguments, **options)

        monkeypatch.setattr(os, name, guarded)


def test_a_share_that_goes_stale_in_mid_rebuild_erases_nothing(library, indexer, monkeypatch):
    library.sync({"share/handbook.md": HANDBOOK})
    [batch] = plan(indexer, rebuild=True).batches
    cut_off(monkeypatch, library.folder / "share", errno.ESTALE)
    with pytest.raises(ConfigurationError, match="Cannot open"):
        run(indexer, batch)
    assert library.matched("ferry") == ["share/handbook.md"]


def test_a_subfolder_that_cannot_be_entered_is_reported_and_kept(library, indexer, monkeypatch):
    library.sync({"locked/a.txt": "Inside.", "open.txt": "Outside."})
    plan(indexer, rebuild=True)
    cut_off(monkeypatch, library.folder / "locked", errno.EACCES)
    assert [problem.path for problem in library.sync().failed] == ["locked"]
    assert library.matched("inside") == ["locked/a.txt"]


def test_a_file_that_cannot_be_opened_is_tried_by_every_sync(library, monkeypatch):
    library.write({"a.txt": "Inside."})
    with monkeypatch.context() as denied:
        cut_off(denied, library.folder / "a.txt", errno.EACCES)
        assert "Permission denied" in library.sync().failed[0].reason
    assert library.sync().added == 1


def test_a_text_too_long_to_chunk_is_refused(make_library):
    [failed] = make_library(parse_memory_mb=256).sync({"a.txt": "word " * 1_700_000}).failed
    assert "over 8,388,608 characters" in failed.reason


def test_finished_files_are_searchable_while_others_are_pending(library, indexer):
    library.write({"small.txt": "The tide turns at six.", "big.txt": "Later." + "\n" * 300_000})
    small, _ = plan(indexer).batches
    run(indexer, small)
    found = library.knowledge.search("tide")
    assert [passage.path for passage in found.results] == ["small.txt"]
    assert (found.index.ready, found.index.pending) == (1, 1)
    with pytest.raises(NotFoundError, match="not indexed yet"):
        library.knowledge.read("big.txt")


def test_the_old_version_answers_until_the_new_one_is_ready(library, indexer):
    library.sync({"a.txt": "The old rule."})
    library.write({"a.txt": "The new rule."})
    [batch] = plan(indexer).batches
    assert [p.text for p in library.knowledge.search("rule").results] == ["The old rule."]
    assert library.states() == {"a.txt": "pending"}
    run(indexer, batch)
    assert [p.text for p in library.knowledge.search("rule").results] == ["The new rule."]


def test_a_long_file_reports_its_pages(library, indexer):
    class Recorder(SyncObserver):
        def working(self, done, path, page, pages):
            finished[page, pages] = done

    finished = {}
    library.write({"long.pdf": pdf([f"Rule {'x' * (n % 9)} {7 * n}." for n in range(140)])})
    run(indexer, plan(indexer).batches[0], Recorder())
    assert finished[70, 140] == 0
