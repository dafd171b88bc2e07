"""Files that the service keeps itself."""

import random

import pytest

from citeloop.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from citeloop.schemas import IndexResult

PATH = "uploads/memo.txt"


def test_an_upload_is_pending_until_a_sync_covers_it(library):
    assert library.knowledge.put_upload(PATH, b"The gate code is 4471.").state == "pending"
    assert library.sync(paths=[PATH]) == IndexResult(added=1, chunks_embedded=1)
    assert library.found("gate code") == [PATH]
    assert list(library.folder.iterdir()) == []


def test_a_second_upload_replaces_the_first(library):
    for text in (b"The old memo.", b"The new memo."):
        library.knowledge.put_upload(PATH, text)
        result = library.sync(paths=[PATH])
    assert result.updated == 1
    assert [p.text for p in library.knowledge.search("memo").results] == ["The new memo."]


def test_uploads_outlive_syncs_and_rebuilds(make_library):
    library = make_library(index_grace=0)
    library.knowledge.put_upload(PATH, b"A memo.")
    library.sync({"a.txt": "A file."})
    library.sync(rebuild=True)
    assert library.sync(rebuild=True).updated == 2


def test_a_worker_with_no_folder_indexes_uploads_and_deletes_nothing(library, tmp_path):
    library.sync({"a.txt": "A file."})
    blind = library.with_settings(data=tmp_path / "not-mounted")
    library.knowledge.put_upload(PATH, b"A memo.")
    assert blind.sync(paths=[PATH]).added == 1
    library.knowledge.delete_upload(PATH)
    assert blind.sync(paths=[PATH]) == IndexResult()
    assert library.states() == {"a.txt": "ready"}


def test_a_knowledge_base_of_uploads_alone_needs_no_folder(library, tmp_path):
    library.knowledge.put_upload(PATH, b"A memo.")
    assert library.with_settings(data=tmp_path / "none").sync(rebuild=True).added == 1


def test_a_deleted_upload_is_gone_at_once_and_erased_later(make_library):
    library = make_library(index_grace=0)
    library.knowledge.put_upload(PATH, b"A memo.")
    library.sync()
    library.knowledge.delete_upload(PATH)
    assert library.found("memo") == []
    with pytest.raises(NotFoundError):
        library.knowledge.delete_upload(PATH)
    library.sync()
    assert library.rows("uploads") == library.rows("texts") == library.rows("vectors") == 0


def test_a_file_of_the_folder_cannot_be_replaced_or_deleted(library):
    library.sync({PATH: "The user's own."})
    with pytest.raises(ConflictError, match="never writes"):
        library.knowledge.put_upload(PATH, b"Ours.")
    with pytest.raises(ConflictError, match="never writes"):
        library.knowledge.delete_upload(PATH)


def test_a_file_that_an_upload_hides_is_reported(library):
    library.knowledge.put_upload(PATH, b"The upload.")
    [skipped] = library.sync({PATH: "The file."}).skipped
    assert "An upload has the same path" in skipped.reason
    assert library.knowledge.read(PATH).text == "The upload."


@pytest.mark.parametrize("path", ["memo.txt", "uploads", "uploads/../a.txt", "uploads/a\nb.txt"])
def test_an_upload_needs_a_plain_name_under_uploads(library, path):
    with pytest.raises(InvalidInputError):
        library.knowledge.put_upload(path, b"text")


def test_an_upload_over_the_size_limit_is_refused(make_library):
    with pytest.raises(TooLargeError, match="CITELOOP_MAX_FILE_MB"):
        make_library(max_file_mb=1).knowledge.put_upload(PATH, bytes(1024 * 1024 + 1))


def test_a_large_upload_is_kept_whole_in_pieces(library):
    data, store = random.Random(0).randbytes(1_000_000), library.store
    library.knowledge.put_upload(PATH, data)
    key = store.catalogue.latest().files.entries[PATH].upload
    assert dict(store.uploads().get([key])) == {key: data}
    assert library.rows("uploads") > 4
