"""Picks the reader for a file by its content. The extension only tells kinds of text apart."""

import re
from collections.abc import Generator
from importlib import import_module

from citeloop.errors import UnreadableFileError
from citeloop.readers.draft import Draft
from citeloop.readers.refusals import corrupt, encrypted, unsupported
from citeloop.readers.source import Source

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF = re.compile(rb"%PDF-\d")
_FOREIGN = {
    "an image": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.S),
    "Rich Text (.rtf)": re.compile(rb"\{\\rtf"),
    "PostScript": re.compile(rb"%!PS"),
}
_HTML = re.compile(
    r"\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+<(?:!doctype\s+html|html)\b", re.I | re.S
)
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|head|body|meta|div|p|h1)\b", re.I)
# `.*` takes a line's \r. An optional \r after it would double the time with every such line.
_MIME = re.compile(rb"(?:\xef\xbb\xbf)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:", re.I)
_TEXT_READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".xls", ".xlsx"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".ipynb"), "records"),
    **dict.fromkeys((".eml", ".mht", ".mhtml"), "mail"),
}
_NEVER_TEXT = (".pdf", ".docx", ".xlsx", ".pptx")
_HEAD = 4096


def read_any(source: Source, draft: Draft) -> Generator[tuple[int, int], None, None]:
    """Write the file's text into `draft`, yielding (done, total) where it has pages."""
    try:
        # Loaded by name, so that a folder of Markdown never pays for importing PDFium.
        reader = import_module(f"{__package__}.{_identify(source, draft)}")
        yield from reader.read(source, draft) or ()
    except (UnreadableFileError, ImportError):
        raise
    except Exception as error:
        # Parsers raise whatever they like at damaged input.
        raise corrupt(error) from error


def _identify(source: Source, draft: Draft) -> str:
    data = source.data
    if data.startswith(b"PK\3\4"):
        return _identify_package(source)
    if data.startswith(_COMPOUND_FILE):
        return _identify_compound_file(source)
    # A PDF may have other bytes before its signature, but a note about PDFs may quote one.
    if _PDF.match(data) or (_PDF.search(data, 0, 1024) and b"startxref" in data[-1024:]):
        return "pdf"
    for what, signature in _FOREIGN.items():
        if signature.match(data):
            raise unsupported(what)
    if source.suffix == ".svg":
        raise unsupported("an image")
    reader = _identify_text(source)
    if source.suffix in _NEVER_TEXT:
        draft.warnings.append(f"It is not a real {source.suffix} file, and was read as text.")
    return reader


def _identify_package(source: Source) -> str:
    package = source.package
    readers = {"document": "word", "workbook": "excel", "presentation": "slides"}
    if "xl/workbook.bin" in package or _is_open_spreadsheet(source):
        return "other_sheets"
    if reader := readers.get(package.kind()):
        return reader
    if "mimetype" in package:
        raise unsupported("an OpenDocument or EPUB file")
    if source.suffix in _NEVER_TEXT:
        raise corrupt("the archive holds no document")
    raise unsupported("a ZIP archive", "Unpack it into the folder")


def _is_open_spreadsheet(source: Source) -> bool:
    return "mimetype" in source.package and b".spreadsheet" in source.package.read("mimetype")


def _identify_compound_file(source: Source) -> str:
    """Office's old container, which also wraps every encrypted file of the new formats."""

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in source.data

    if has_stream("EncryptedPackage"):
        raise encrypted()
    if has_stream("WordDocument") and source.suffix != ".xls":
        raise unsupported("a legacy Word file (.doc)", "Save it as .docx")
    if has_stream("PowerPoint Document") and source.suffix != ".xls":
        raise unsupported("a legacy PowerPoint file (.ppt)", "Save it as .pptx")
    if has_stream("Workbook") or has_stream("Book"):
        return "other_sheets"
    raise unsupported("a legacy Office file, such as .doc or .msg")


def _identify_text(source: Source) -> str:
    # Asked of the bytes, since a saved page may hold its pictures unencoded.
    if _MIME.match(source.data, 0, _HEAD):
        return "mail"
    try:
        text = source.text
    except UnreadableFileError:
        if source.suffix in _NEVER_TEXT:
            raise corrupt(f"it does not start as a {source.suffix} file does") from None
        raise
    if not text.strip("\ufeff \t\r\n"):
        raise UnreadableFileError("It is empty. Copy it again, or delete it.", code="empty")
    head = text[:_HEAD]
    if _HTML.match(head) or (source.suffix in (".xls", ".doc") and _HTML_FRAGMENT.match(head)):
        return "html"
    return _TEXT_READERS.get(source.suffix, "plain")
