"""EPUB books: the web pages of the book's spine, in order."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.decoding import decode
from citeloop.readers.errors import corrupt, encrypted
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import epub_properties
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.text import html

_STYLE_SHEET = re.compile(r"""<link\b[^<>]*\bhref=["']([^"'<>]+\.css)["']""", re.I)
_ENCRYPTION = "META-INF/encryption.xml"


def read(file: InputFile) -> Iterator[Block]:
    archive = file.archive
    archive.refuse_bomb()
    if (root := archive.xml("META-INF/container.xml").find(".//{*}rootfile")) is None:
        raise corrupt("it names no package")
    path = root.get("full-path")
    package = archive.xml(path)
    parts = {
        item.get("id"): _resolve(path, item.get("href", ""))
        for item in package.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "html")
    }
    chapters = [parts[i] for e in package.iter("{*}itemref") if (i := e.get("idref")) in parts]
    if _encrypted_parts(archive) & set(chapters):  # Free books often scramble their fonts.
        raise encrypted("Get a copy without DRM")
    yield blocks.Paragraph(package.findtext(".//{*}title") or "")
    yield epub_properties(package)
    for chapter in chapters:
        if chapter in archive:
            yield from html.read_markup(_with_styles(archive, chapter), file.settings)
        else:
            yield blocks.ReadWarning(f"The chapter {chapter} is missing from the file.")


def _with_styles(archive: OfficeArchive, chapter: str) -> str:
    """Books mark raised and struck-out text by classes, which a style sheet explains."""
    markup = decode(archive.read(chapter))
    sheets = dict.fromkeys(_resolve(chapter, link) for link in _STYLE_SHEET.findall(markup))
    rules = (archive.read(sheet).decode(errors="replace") for sheet in sheets if sheet in archive)
    return f"{markup}<style>{' '.join(rules)}</style>"


def _resolve(part: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(link)))


def _encrypted_parts(archive: OfficeArchive) -> set[str]:
    if _ENCRYPTION not in archive:
        return set()
    return {unquote(e.get("URI", "")) for e in archive.xml(_ENCRYPTION).iter("{*}CipherReference")}
