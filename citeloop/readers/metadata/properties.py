"""Reads the properties that each kind of file keeps about itself."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec

from citeloop.readers.blocks import Properties
from citeloop.readers.decoding import decode_as, windows_charset
from citeloop.readers.metadata.dates import calendar_day, stated_date

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

    from citeloop.readers.office.archive import OfficeArchive
    from citeloop.readers.office.elements import Element

_P = ParamSpec("_P")

_CODE_PAGE, _TITLE, _CREATED = 1, 2, 12  # The ids of [MS-OLEPS].
_UTF_16 = 1200
_PDF_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_LONGEST_FRONT_MATTER = 20_000
_META_DATES = (
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.date",
    "dc.date",
    "date",
)


def unless_damaged(read: Callable[_P, Properties]) -> Callable[_P, Properties]:
    """A file's text is worth having without its properties."""

    @wraps(read)
    def tolerant(*arguments: _P.args, **keywords: _P.kwargs) -> Properties:
        try:
            return read(*arguments, **keywords)
        except ImportError:
            raise
        except Exception:  # Parsers raise whatever they like at damaged input.
            return Properties()

    return tolerant


def xml_properties(holder: "Element | None") -> Properties:
    """Office, OpenDocument and Excel 2003 differ only in the names of the elements."""

    def first(*names: str) -> str:
        found = () if holder is None else holder.iterchildren(*(f"{{*}}{name}" for name in names))
        return next((element.text or "" for element in found), "")

    created = stated_date(first("created", "creation-date", "Created"))
    return Properties([first("title", "Title")], created=created)


@unless_damaged
def office_properties(archive: "OfficeArchive") -> Properties:
    part, *_ = *archive.related("", "core-properties"), "docProps/core.xml"
    return xml_properties(archive.xml(part) if part in archive else None)


@unless_damaged
def legacy_properties(data: bytes) -> Properties:
    from citeloop.readers.compound_file import Storage

    summary = Storage.root(data).summary()
    title, created = summary.get(_TITLE) or "", summary.get(_CREATED)
    if isinstance(title, bytes):
        code_page = summary.get(_CODE_PAGE, 0) & 0xFFFF  # It is stored with a sign.
        # olefile drops every zero byte, which leaves nothing sure of UTF-16.
        title = "" if code_page == _UTF_16 else decode_as(title, windows_charset(code_page))
    return Properties([title] if isinstance(title, str) else [], created=created and created.date())


def epub_properties(package: "Element") -> Properties:
    """Its date is that of the edition, and so gives way to one in the text."""
    dates = (e for e in package.iterfind(".//{*}date") if "modification" not in e.values())
    created = next((stated_date(element.text) for element in dates), None)
    return Properties([package.findtext(".//{*}title") or ""], created=created)


def pdf_properties(title: str, created: str) -> Properties:
    found = _PDF_DATE.match(created)
    return Properties([title], created=calendar_day(*found.groups()) if found else None)


def html_properties(page: "LexborHTMLParser") -> Properties:
    meta: dict[str, str] = {}
    for node in page.css("head > meta"):  # One in the body may describe an item in a list.
        for key in ("name", "property", "itemprop"):
            name = (node.attributes.get(key) or "").lower()
            meta.setdefault(name, node.attributes.get("content") or "")
    title = page.css_first("head > title")
    return Properties(
        [title.text() if title else "", meta.get("og:title", "")],
        next(filter(None, (stated_date(meta.get(name)) for name in _META_DATES)), None),
        stated_date(meta.get("dcterms.created") or meta.get("created")),
    )


@unless_damaged
def front_matter_properties(front_matter: str) -> Properties:
    import yaml

    if len(front_matter) > _LONGEST_FRONT_MATTER:
        return Properties()
    # This loader makes only strings, lists and dicts.
    loaded = next(yaml.load_all(front_matter, yaml.BaseLoader))
    fields = {key.lower(): value for key, value in loaded.items() if isinstance(value, str)}
    return Properties(
        [fields.get("title", "")],
        stated_date(fields.get("date")),
        stated_date(fields.get("created")),
    )
