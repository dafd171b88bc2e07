"""Tells a title from what programs leave in its place."""

import re

from citeloop.readers.characters import one_line

_LONGEST = 200
_NAMELESS = (
    r"untitled|unnamed|unknown|anonymous|unspecified|none|null|default|no (?:slide )?title"
    r"|no subject|unbenannt|ohne titel|kein betreff|sans (?:titre|nom|objet)|sin título"
    r"|senza titolo|sem título|naamloos|без имени|без названия|без темы|无标题|無題"
)
_KIND = (
    r"title|titel|titre|título|titolo|do[ck]ument[oe]?|doc|(?:work)?book|mappe|classeur|libro"
    r"|(?:spread)?sheet|pr[eéä]sentation|presentación|slide|folie|dia(?:positiv[ae])?|page"
    r"|layout|print|scan|image|документ|книга|презентация|слайд|演示文稿|幻灯片|スライド"
)
_PROGRAM = r"(?:microsoft )?(?:office )?(?:word|excel|powerpoint)|pdf"
_PLACEHOLDER = re.compile(
    rf"\(?(?:{_NAMELESS})(?: (?:{_KIND}))?[ -]?\d*\)?"
    rf"|(?:(?:{_PROGRAM}|new|blank|scanned|{_KIND})[ -])?(?:{_KIND})(?: ?\d{{1,3}})?"
    rf"|(?:{_KIND})(?: d[eio])? (?:{_PROGRAM})"
    r"|microsoft (?:word|excel|powerpoint|outlook) - .*"  # What a printer driver is told.
    r"|(?:click to (?:add|edit)|insert|enter|type) .*title.*|\[[^]]*\]|<.*>|.*\{\{.*\}\}.*",
    re.I,
)
_FILE_NAME = re.compile(
    r".*\.(?:pdf|do[ct][xm]?|xl[st][xmb]?|p[po]t[xm]?|od[tspg]|rtf|txt|md|csv|xml|x?html?|epub"
    r"|tex|dvi|e?ps|indd|qx[dp]|fm|wpd|cdr|pmd|vsdx?|dwg|pages|tmp|zip|tiff?|jpe?g|png)"
    r"|(?:[a-z]:\\|\\\\|\w+://).*|/\S+"
    r"|(?a:[\w.-]*_[\w.-]*|\w+(?:-\w+){3,})",
    re.I,
)
_SECTION = re.compile(
    r"(?:\d\d?(?:\.\d+)*[.)]?|(?-i:[IVX]+\.)|(?:chapter|section|part|article) [\dIVX]+\W?)(?: .*)?"
    r"|(?:table of )?contents|introduction|abstract|summary|overview|background|preface|.*:",
    re.I,
)


def as_title(text: str) -> str | None:
    text = one_line(text[: 5 * _LONGEST])
    if not re.search(r"[^\W\d_]", text) or "\ufffd" in text:
        return None
    if _PLACEHOLDER.fullmatch(text) or _FILE_NAME.fullmatch(text):
        return None
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1].rsplit(' ', 1)[0]}…"


def is_section_name(heading: str) -> bool:
    """A document may open with its first section, which does not name it."""
    return bool(_SECTION.fullmatch(one_line(heading)))
