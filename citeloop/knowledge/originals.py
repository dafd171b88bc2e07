"""A document's own bytes, and pictures of its pages, on a host that may have no folder."""

from pathlib import PurePosixPath

from citeloop.errors import NotFoundError, UnreadableFileError
from citeloop.knowledge.sources.folder import read_file
from citeloop.knowledge.store.keys import original_key
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import FileEntry
from citeloop.knowledge.sync.ocr_turn import OcrTurn
from citeloop.readers.process import ReaderProcess
from citeloop.settings import Settings


def read_original(store: KnowledgeStore, path: str, entry: FileEntry, settings: Settings) -> bytes:
    """The stored copy comes first: it is what was read, and so what citations point into."""
    if entry.upload is not None:
        copies = dict(store.uploads().get([entry.upload]))
    elif text := entry.text:
        copies = dict(store.texts(text.index_id).get([original_key(text.key)]))
    else:
        copies = {}
    for data in copies.values():
        return data
    try:
        return read_file(settings.data, path, settings)
    except (FileNotFoundError, UnreadableFileError):
        raise NotFoundError(
            f"There is no copy of {path!r} to serve. One is kept when a file's text is indexed, "
            "unless CITELOOP_KEEP_ORIGINALS is off. Run `citeloop index`.",
            code="no_original",
        ) from None


def draw_page(
    store: KnowledgeStore, path: str, entry: FileEntry, settings: Settings, page: int, quote: str
) -> bytes:
    data = read_original(store, path, entry, settings)
    assert entry.text is not None
    # A scan's words are those that indexing recognised. A request never waits for OCR.
    recognised = OcrTurn(store.texts(entry.text.index_id), seconds=0, on_recognised=lambda: None)
    with ReaderProcess(settings) as reader:
        return reader.page_image(data, PurePosixPath(path).name, page, quote, recognised)
