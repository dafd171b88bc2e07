"""Picks the reader for a file by its content. The extension only tells kinds of text apart.

A reader is a module with `read(file) -> Iterator[Block]`. To add one, name it in a table below.
"""

import re
from collections.abc import Generator
from importlib import import_module

from citeloop.errors import UnreadableFileError
from citeloop.readers import unsupported_formats
from citeloop.readers.blocks import Block, ReadWarning
from citeloop.readers.errors import corrupt, encrypted, unsupported
from citeloop.readers.input_file import InputFile

_BY_SIGNATURE = {
    rb"%PDF-\d": "pdf.reader",
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a": "images",
    rb"(?s)RIFF....WEBP|BM....\0\0\0\0": "images",
    rb"(?:\xef\xbb\xbf)?\s{0,99}\{\\rtf": "legacy.rtf",
    rb"\x09[\0\x02\x04\x08][\x04\x06\x08\x10]\0": "sheets.xls",  # Records with no container.
}
_BY_ROOT_ELEMENT = {
    "document": "office.word",
    "presentation": "office.powerpoint",
    "workbook": "sheets.xlsx",
}
_BY_MEDIA_TYPE = {
    r"application/epub\+zip": "text.epub",
    r"application/vnd\.oasis\.opendocument\.spreadsheet": "opendocument.spreadsheet",
    r"application/vnd\.oasis\.opendocument\.(text|presentation|graphics)": "opendocument.document",
}
_BY_STREAM = {
    "__properties_version1.0": "mail.outlook",
    "WordDocument": "legacy.word",
    "PowerPoint Document": "legacy.powerpoint",
    "Workbook": "sheets.xls",
    "Book": "sheets.xls",
}
_BY_XML_ROOT = {
    r"(\w+:)?Workbook\s[^>]*:office:spreadsheet": "sheets.excel_xml",
    r"office:document\s[^>]*opendocument\.spreadsheet": "opendocument.spreadsheet",
    r"office:document\s": "opendocument.document",
}
_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "text.markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text.html"),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".xls", ".xlsx"), "sheets.delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".ipynb"), "text.json"),
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF = re.compile(rb"%PDF-\d")
_PROLOG = r"[\s\ufeff]*(?:(?:<\?[^>]*>|<!--.*?-->)\s*)*+<"
_HTML = re.compile(rf"{_PROLOG}(?:!doctype\s+html|html)\b", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|head|body|meta|div|p|h1)\b", re.I)
# `.*` takes a line's \r. An optional \r after it would double the time with every such line.
_MIME = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:MIME-Version|Message-ID):", re.I
)
_MAILBOX = re.compile(rb"(?:\xef\xbb\xbf)?\s*From (?:.*\d:\d\d.*|\S* *\r?)\n[!-9;-~]+:")
_NEVER_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".zip")
_HEAD = 8192


def read_blocks(file: InputFile) -> Generator[Block, None, None]:
    if not (reader := identify_binary(file)):
        reader = _identify_text(file)
        if file.suffix in _NEVER_TEXT:
            yield ReadWarning(f"It is not a real {file.suffix} file, and was read as text.")
    try:
        # Loaded by name, so that a folder of Markdown never pays for importing PDFium.
        yield from import_module(f"{__package__}.{reader}").read(file)
    except BaseException as error:
        # A panic in a Rust library is no Exception, and its class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise corrupt(error) from None
        raise


def identify_binary(file: InputFile) -> str | None:
    """The reader's module, or None if the file may be text."""
    data = file.data
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _identify_zip(file)
    if data.startswith(_COMPOUND_FILE):
        return _identify_compound_file(file)
    for signature, reader in _BY_SIGNATURE.items():
        if re.match(signature, data):
            return reader
    # A PDF may have other bytes before its signature, but a note about PDFs may quote one.
    if _PDF.search(data, 0, 1024) and b"startxref" in data[-1024:] and not _is_mail(file):
        return "pdf.reader"
    return None


def _identify_zip(file: InputFile) -> str:
    archive = file.archive
    if "xl/workbook.bin" in archive:
        return "sheets.xlsb"
    if reader := _BY_ROOT_ELEMENT.get(archive.root_name()):
        return reader
    if "mimetype" in archive:
        media_type = archive.read("mimetype")[:100].decode("ascii", "ignore").strip()
        for pattern, reader in _BY_MEDIA_TYPE.items():
            if re.match(pattern, media_type):
                return reader
        if re.fullmatch(r"application/[\w.+-]+", media_type) and "asic" not in media_type:
            raise unsupported(f"of the type {media_type}", "Export it as PDF from its own program")
    if "META-INF/container.xml" in archive:
        return "text.epub"
    unsupported_formats.refuse_by_member(file)
    if file.suffix in _NEVER_TEXT and file.suffix != ".zip":
        raise corrupt("the archive holds no document")
    return "zip_archive"


def _identify_compound_file(file: InputFile) -> str:
    """Office's old container, which also wraps every encrypted file of the new formats."""
    from citeloop.readers.compound_file import Storage

    root = Storage.root(file.data)
    if "EncryptedPackage" in root or "\x09DRMContent" in root:
        raise encrypted()
    for stream, reader in _BY_STREAM.items():
        if stream in root:
            return reader
    if file.suffix in (".doc", ".xls", ".ppt", ".msg"):
        raise corrupt("its main stream is missing")
    raise unsupported_formats.unknown_compound_file(root)


def _identify_text(file: InputFile) -> str:
    # Asked of the bytes, since a message or a saved page may hold its pictures unencoded.
    if _MAILBOX.match(file.data, 0, _HEAD):
        return "mail.mailbox"
    if _is_mail(file):
        return "mail.mime"
    unsupported_formats.refuse_by_opening(file)
    head = _text_of(file)[:_HEAD]
    if _HTML.match(head) or (file.suffix in (".xls", ".doc") and _HTML_FRAGMENT.match(head)):
        return "text.html"
    for root, reader in _BY_XML_ROOT.items():
        if re.match(_PROLOG + root, head, re.S):
            return reader
    return _BY_SUFFIX.get(file.suffix, "text.plain")


def _is_mail(file: InputFile) -> bool:
    if file.suffix in (".eml", ".mht", ".mhtml"):
        return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*[!-9;-~]{1,99}:", file.data))
    return bool(_MIME.match(file.data, 0, _HEAD))


def _text_of(file: InputFile) -> str:
    if b"\0" in file.data[:_HEAD]:  # A tar archive of notes is nearly all text.
        unsupported_formats.refuse_by_signature(file)
    try:
        text = file.text
    except UnreadableFileError:
        unsupported_formats.refuse_by_signature(file)
        if file.suffix in _NEVER_TEXT:
            raise corrupt(f"it does not start as a {file.suffix} file does") from None
        raise
    if not text.strip("\ufeff \t\r\n"):
        raise UnreadableFileError("It is empty. Copy it again, or delete it.", code="empty")
    return text
