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
from citeloop.readers.legacy.fallback import convert_coarsely
from citeloop.readers.metadata.properties import legacy_properties
from citeloop.readers.office import word

_WORD_6_AND_95 = range(101, 106)
# The converter's reports that mean lost words. Its many others are about looks.
_LOSSES = {
    "GROUPED_HEADER_TEXTBOXES_DEFERRED",
    "GROUPED_MAIN_TEXTBOXES_DEFERRED",
    "HEADER_FOOTER_TABLE_MALFORMED",
    "MAIN_TEXTBOX_TABLE_MALFORMED",
    "MALFORMED_TABLE_FLATTENED",
    "NOTE_REFERENCE_DEFERRED",
    "NUMBERING_TABLE_MALFORMED",
}


def read(file: InputFile) -> Iterator[Block]:
    version = Storage.root(file.data).read("WordDocument")[2:4]
    if int.from_bytes(version, "little") in _WORD_6_AND_95:
        raise unsupported("a Word 6 or Word 95 document", "Save it as .docx")
    yield legacy_properties(file.data)
    if converted := _convert_whole(file.data):
        yield from word.read(replace(file, data=converted))
    else:
        yield from word.read(convert_coarsely(file, "doc"))
        yield ReadWarning(
            "Part of its layout could not be read, so headings, list numbers and merged cells may "
            "be wrong, and deleted words may show. Save it as .docx."
        )


def _convert_whole(data: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:  # The library takes only paths.
        source, target = Path(folder, "in.doc"), Path(folder, "out.docx")
        source.write_bytes(data)
        try:
            report = doc2docx.convert(source, target).report
        except EncryptedDocumentError:
            raise encrypted() from None
        except Exception:  # It refuses a whole file for one odd shape.
            return None
        return None if _LOSSES & {each.code for each in report.diagnostics} else target.read_bytes()
