"""How a sync treats files that need OCR. The models are replaced, to count what they are asked."""

import pytest

from citeloop.knowledge.sync import SyncObserver
from citeloop.readers.ocr import RecognisedLine, RecognisedPage, RecognisedWord
from tests.knowledge.library import plan
from tests.readers.files import SCAN, pdf_file, show

LEASE = pdf_file(SCAN, show("A typed page."), SCAN, SCAN)
AN_INSTANT = 1e-9


@pytest.fixture
def recognised(monkeypatch):
    texts = []

    def read_page(image, scale):
        texts.append(f"Scanned {'ABCDEFGH'[len(texts)]}.")
        line = RecognisedLine([RecognisedWord(texts[-1], 72, 130)], baseline=400, size=11)
        return RecognisedPage(lines=[line], width=612, height=792)

    monkeypatch.setattr("citeloop.readers.ocr.lines.read_page", read_page)
    monkeypatch.setattr("citeloop.knowledge.sync.ocr_turn._WORK_PER_CATCH_UP", 0)
    return texts


def test_the_catalogue_says_which_pages_were_recognised(library, recognised):
    assert library.sync({"lease.pdf": LEASE, "note.txt": "A note."}).chunks_embedded >= 2
    assert library.knowledge.document("lease.pdf").recognised_pages == [1, 3, 4]
    assert library.knowledge.document("note.txt").recognised_pages == []


def test_the_other_files_of_a_batch_are_searchable_before_any_ocr(library, indexer, recognised):
    library.write({"lease.pdf": LEASE, "larger.txt": "A note." + "\n" * 5000})
    [batch] = plan(indexer).batches
    assert [file.path for file in indexer.read(batch, SyncObserver(), 0).scans] == ["lease.pdf"]
    assert (library.matched("note"), recognised) == (["larger.txt"], [])


def test_each_turn_goes_on_where_the_last_one_ended(library, indexer, recognised):
    class Details(SyncObserver, list):
        def working(self, done, path, page, pages):
            self.append((page, pages))

    library.write({"lease.pdf": pdf_file(SCAN, SCAN, SCAN)})
    [batch], details = plan(indexer).batches, Details()
    for _ in range(2):
        assert indexer.read(batch, details, AN_INSTANT).scans
    assert indexer.read(batch, details, AN_INSTANT).added == 1
    assert details == [(1, 3), (2, 3), (3, 3)]
    assert library.knowledge.read("lease.pdf", page=3).text == "Scanned C."


def test_a_new_reader_needs_no_ocr_again_even_after_a_sweep(library, recognised, monkeypatch):
    library = library.with_settings(index_grace=0)
    library.sync({"lease.pdf": LEASE, "note.txt": "A note."})
    library.sync({"note.txt": "Another note."})
    monkeypatch.setattr("citeloop.knowledge.sync.plan.READER_VERSION", 1000)
    assert library.sync().updated == 2
    assert len(recognised) == 3


def test_the_pages_of_a_deleted_scan_are_erased(library, recognised):
    library = library.with_settings(index_grace=0, keep_originals=False)
    library.sync({"lease.pdf": LEASE, "note.txt": "A note."})
    (library.folder / "lease.pdf").unlink()
    library.sync()
    assert library.rows("texts") == 1


def test_switching_ocr_on_reads_what_was_skipped_or_read_in_part(library, recognised):
    without = library.with_settings(ocr=False).sync({"lease.pdf": LEASE, "fax.pdf": pdf_file(SCAN)})
    assert ([p.path for p in without.skipped + without.warnings]) == ["fax.pdf", "lease.pdf"]
    result = library.sync()
    assert (result.added, result.updated, result.skipped, result.warnings) == (1, 1, [], [])
