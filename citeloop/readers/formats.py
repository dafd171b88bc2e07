"""Picks the reader for a file by its content. The extension only tells kinds of text apart.

A reader is a module with `read(file) -> Iterator[Block]`. To add one, name it in a table below.
"""

import re
from collections.abc import Generator
from importlib import import_module

from citeloop.errors import UnreadableFileError
from citeloop.readers.blocks import Block, ReadWarning
from citeloop.readers.errors import corrupt, encrypted, unsupported
from citeloop.readers.input_file import InputFile

_BY_ROOT_ELEMENT = {
    "document": "office.word",
    "presentation": "office.powerpoint",
    "workbook": "sheets.xlsx",
}
_BY_STREAM = dict.fromkeys(("Workbook", "Book"), "sheets.xls_xlsb_ods")
_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "text.markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text.html"),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".xls", ".xlsx"), "sheets.delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".ipynb"), "text.json"),
    **dict.fromkeys((".eml", ".mht", ".mhtml"), "mail"),
}
_UNSUPPORTED = {
    "an image": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.S),
    "Rich Text (.rtf)": re.compile(rb"\{\\rtf"),
    "PostScript": re.compile(rb"%!PS"),
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF = re.compile(rb"%PDF-\d")
_HTML = re.compile(
    r"\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+<(?:!doctype\s+html|html)\b", re.I | re.S
)
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|head|body|meta|div|p|h1)\b", re.I)
# `.*` takes a line's \r. An optional \r after it would double the time with every such line.
_MIME = re.compile(rb"(?:\xef\xbb\xbf)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:", re.I)
_NEVER_TEXT = (".pdf", ".docx", ".xlsx", ".pptx")
_HEAD = 4096


def read_blocks(file: InputFile) -> Generator[Block, None, None]:
    if not (reader := _identify_binary(file)):
        reader = _identify_text(file)
        if file.suffix in _NEVER_TEXT:
            yield ReadWarning(f"It is not a real {file.suffix} file, and was read as text.")
    # Loaded by name, so that a folder of Markdown never pays for importing PDFium.
    yield from import_module(f"{__package__}.{reader}").read(file)


def _identify_binary(file: InputFile) -> str | None:
    data = file.data
    if data.startswith(b"PK\3\4"):
        return _identify_zip(file)
    if data.startswith(_COMPOUND_FILE):
        return _identify_compound_file(file)
    # A PDF may have other bytes before its signature, but a note about PDFs may quote one.
    if _PDF.match(data) or (_PDF.search(data, 0, 1024) and b"startxref" in data[-1024:]):
        return "pdf.reader"
    for what, signature in _UNSUPPORTED.items():
        if signature.match(data):
            raise unsupported(what)
    if file.suffix == ".svg":
        raise unsupported("an image")
    return None


def _identify_zip(file: InputFile) -> str:
    archive = file.archive
    if "xl/workbook.bin" in archive or _is_open_spreadsheet(file):
        return "sheets.xls_xlsb_ods"
    if reader := _BY_ROOT_ELEMENT.get(archive.root_name()):
        return reader
    if "mimetype" in archive:
        raise unsupported("an OpenDocument or EPUB file")
    if file.suffix in _NEVER_TEXT:
        raise corrupt("the archive holds no document")
    raise unsupported("a ZIP archive", "Unpack it into the folder")


def _is_open_spreadsheet(file: InputFile) -> bool:
    return "mimetype" in file.archive and b".spreadsheet" in file.archive.read("mimetype")


def _identify_compound_file(file: InputFile) -> str:
    """Office's old container, which also wraps every encrypted file of the new formats."""

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in file.data

    if has_stream("EncryptedPackage"):
        raise encrypted()
    if has_stream("WordDocument") and file.suffix != ".xls":
        raise unsupported("a legacy Word file (.doc)", "Save it as .docx")
    if has_stream("PowerPoint Document") and file.suffix != ".xls":
        raise unsupported("a legacy PowerPoint file (.ppt)", "Save it as .pptx")
    for stream, reader in _BY_STREAM.items():
        if has_stream(stream):
            return reader
    raise unsupported("a legacy Office file, such as .doc or .msg")


def _identify_text(file: InputFile) -> str:
    # Asked of the bytes, since a saved page may hold its pictures unencoded.
    if _MIME.match(file.data, 0, _HEAD):
        return "mail"
    try:
        text = file.text
    except UnreadableFileError:
        if file.suffix in _NEVER_TEXT:
            raise corrupt(f"it does not start as a {file.suffix} file does") from None
        raise
    if not text.strip("\ufeff \t\r\n"):
        raise UnreadableFileError("It is empty. Copy it again, or delete it.", code="empty")
    head = text[:_HEAD]
    if _HTML.match(head) or (file.suffix in (".xls", ".doc") and _HTML_FRAGMENT.match(head)):
        return "text.html"
    return _BY_SUFFIX.get(file.suffix, "text.plain")
