"""Word 97-2003: converted to .docx, so that both are read by the same rules."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import doc2docx
from doc2docx.errors import EncryptedDocumentError

from citeloop.readers.blocks import Block, ReadWarning
from citeloop.readers.compound_file import Storage
from citeloop.readers.errors import encrypted, unsupported
from citeloop.readers.input_file import InputFile
from citeloop.readers.legacy.anydoc_blocks import read_with_anydoc
from citeloop.readers.office import word

_WORD_6_AND_95 = range(101, 106)
# The converter's reports that mean lost words. Its many others are about looks.
_LOSSES = {
    "GROUPED_MAIN_TEXTBOXES_DEFERRED": "text boxes",
    "MAIN_TEXTBOX_TABLE_MALFORMED": "text boxes",
    "NOTE_REFERENCE_DEFERRED": "footnotes",
    "NUMBERING_TABLE_MALFORMED": "list numbers",
    "MALFORMED_TABLE_FLATTENED": "rows of tables",
}


def read(file: InputFile) -> Iterator[Block]:
    version = Storage.root(file.data).read("WordDocument")[2:4]
    if int.from_bytes(version, "little") in _WORD_6_AND_95:
        raise unsupported("a Word 6 or Word 95 document", "Save it as .docx")
    try:
        converted, lost = _convert(file.data)
    except EncryptedDocumentError:
        raise encrypted() from None
    except Exception:  # The converter is strict, and anydoc tolerant but coarse.
        yield from read_with_anydoc(file.data, "doc", file.settings)
        yield ReadWarning(
            "Only its bare text could be read, so deleted words may show and raised digits may "
            "have joined a figure. Save it as .docx."
        )
        return
    yield from word.read(replace(file, data=converted))
    if lost:
        yield ReadWarning(f"Some of its {' and '.join(lost)} were not read. Save it as .docx.")


def _convert(data: bytes) -> tuple[bytes, list[str]]:
    with tempfile.TemporaryDirectory() as folder:  # The library takes only paths.
        source, target = Path(folder, "in.doc"), Path(folder, "out.docx")
        source.write_bytes(data)
        codes = {found.code for found in doc2docx.convert(source, target).report.diagnostics}
        return target.read_bytes(), sorted({_LOSSES[code] for code in codes & _LOSSES.keys()})
