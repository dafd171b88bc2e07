"""The text of one Word paragraph, as it reads with tracked changes accepted.

Hidden and struck-out text is left out.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from citeloop.readers.characters import subscript, superscript
from citeloop.readers.office.elements import (
    Element,
    attribute,
    children,
    find,
    is_on,
    name_of,
    number_at,
    value_at,
)
from citeloop.readers.office.word_styles import WordStyles

NOTE_REFERENCES = ("footnoteReference", "endnoteReference", "commentReference")

_REMOVED = frozenset({"del", "moveFrom"})
_UNREAD = _REMOVED | {"pPr", "rPr", "sdtPr", "sdtEndPr", "rt", "instrText", "delText"}
_ANCHORED = frozenset({"txbxContent", "chart", "relIds", "txBody", "textpath", *NOTE_REFERENCES})
_NOT_LIVE = ("vanish", "strike", "dstrike")
_RAISED_BY, _USUAL_SIZE = 4, 22  # In half-points.
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MATH_OPERATORS = {"den": "/", "sup": "^", "sub": "_"}
# The Symbol font puts Greek where ASCII has Latin. Dropping its mu would turn 5 μg into 5 g.
SYMBOL_FONT = dict(
    zip(
        b"abcdefghijklmnopqrstuvwxyzDFGLPQSWY-\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΨ−≤∞←→°±≥×•÷≠≈√",
        strict=True,
    )
)
# Forms draw their ticks and boxes with these.
_SYMBOL_FONTS: dict[str | None, dict[int, str]] = {
    "Symbol": SYMBOL_FONT,
    "Wingdings": dict(zip(b"opqr\xa8x\xfd\xfe\xfb\xfc", "☐☐☐☐☐☒☒☑✗✓", strict=True)),
    "Wingdings 2": dict(zip(b"\xa3OPQRST", "☐✗✓☒☑☒☒", strict=True)),
}


def within(container: Element, *names: str) -> Iterator[Element]:
    """The named children, also inside content controls and insertions, but not deletions."""
    for child in children(container):
        if (name := name_of(child)) in names:
            yield child
        elif name not in _REMOVED and not name.endswith("Pr"):
            yield from within(child, *names)


class RunReader:
    """Reads the paragraphs of one part in order, since a field can span several."""

    def __init__(self, styles: WordStyles) -> None:
        self._styles = styles
        self._fields: list[bool] = []
        """For each open field, whether its result has begun. Until then, text is its code."""

    def read(self, paragraph: Element) -> tuple[str, list[Element]]:
        """Its text, and what is anchored in it but reads apart: notes, text boxes and charts."""
        anchored: list[Element] = []
        text = self._inside(paragraph, anchored)
        # Code that never ends must not hide the rest of the document.
        self._fields = [True] * len(self._fields)
        return text, anchored

    def _inside(self, element: Element, anchored: list[Element]) -> str:
        # Word cuts runs anywhere, also in the middle of an exponent.
        pieces = ((self._offset(child), self._text(child, anchored)) for child in children(element))
        text = ""
        for offset, group in groupby((piece for piece in pieces if piece[1]), key=itemgetter(0)):
            joined = "".join(map(itemgetter(1), group))
            if offset == "superscript":
                joined = superscript(joined)
            elif offset == "subscript":
                joined = subscript(joined, after=text)
            text += joined
        return text

    def _offset(self, element: Element) -> str | None:
        if name_of(element) != "r":
            return None
        # Converters raise small type by half-points, where Word would call it superscript.
        position = attribute(self._styles.run_property(element, "position"), "val") or ""
        if position.isdecimal() and int(position) >= _RAISED_BY and _is_smaller(element):
            return "superscript"
        return attribute(self._styles.run_property(element, "vertAlign"), "val")

    def _text(self, element: Element, anchored: list[Element]) -> str:
        name = name_of(element)
        if name == "t":
            return (element.text or "") if all(self._fields) else ""
        if name == "r":
            return self._run(element, anchored)
        if name in _UNREAD:
            return ""
        if name in _ANCHORED:
            anchored.append(element)
            return ""
        if name == "fldChar":
            return self._field_mark(element)
        if name == "sym":
            return _symbol(element)
        text = _MARKS.get(name) or self._inside(element, anchored)
        return _math(name, element, text) if text and "/math}" in element.tag else text

    def _run(self, run: Element, anchored: list[Element]) -> str:
        is_live = not any(self._styles.run_is(run, switch) for switch in _NOT_LIVE)
        # Read all the same, since a field may begin or end in it.
        text = self._inside(run, anchored if is_live else [])
        font = attribute(find(run, "rPr/rFonts"), "ascii")
        if font in _SYMBOL_FONTS and run.find("{*}t") is not None:
            text = "".join(_in_font(ord(letter), font) or letter for letter in text)
        return text if is_live else ""

    def _field_mark(self, mark: Element) -> str:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(False)
            return _form_value(find(mark, "ffData"))
        if self._fields:
            self._fields[-1:] = [True] if kind == "separate" else []
        return ""


def _is_smaller(run: Element) -> bool:
    """Whether its type is smaller than that of the run before it."""
    before = next(run.itersiblings("{*}r", preceding=True), None)
    usual = number_at(before, "rPr/sz", _USUAL_SIZE)
    return before is not None and number_at(run, "rPr/sz", usual) < usual


def _form_value(form: Element | None) -> str:
    if (box := find(form, "checkBox")) is not None:
        state = "checked" if find(box, "checked") is not None else "default"
        return "☒" if is_on(box, state) else "☐"
    if (choice := find(form, "ddList")) is not None:
        entries = choice.findall("{*}listEntry")[number_at(choice, "result", 0) :]
        return (attribute(entries[0], "val") or "") if entries else ""
    return ""


def _symbol(element: Element) -> str:
    code = int(attribute(element, "char") or "20", 16)
    if (font := attribute(element, "font")) in _SYMBOL_FONTS:
        return _in_font(code, font)
    return chr(code) if 0xFF < code < 0xD800 else ""


def _in_font(code: int, font: str | None) -> str:
    """Word stores such a character as a byte, or as that byte in a page for private use."""
    return _SYMBOL_FONTS[font].get(code & 0xFF, "") if code >> 8 in (0, 0xF0) else ""


def _math(name: str, element: Element, text: str) -> str:
    """An equation on one line, such as (a+b)/2."""
    if name == "d":
        return f"({text})"
    if name == "rad":
        return f"√({text})"
    if name == "nary":
        return (value_at(element, "naryPr/chr") or "∫") + text
    if name == "num" or name in _MATH_OPERATORS:
        return _MATH_OPERATORS.get(name, "") + (text if text.isalnum() else f"({text})")
    return text
