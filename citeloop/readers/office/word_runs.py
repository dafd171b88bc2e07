"""The text of one Word paragraph, as it reads with all tracked changes accepted."""

from citeloop.readers.characters import superscript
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

REMOVED = frozenset({"del", "moveFrom"})
NOTE_REFERENCES = ("footnoteReference", "endnoteReference", "commentReference")

_UNREAD = REMOVED | {"pPr", "rPr", "sdtPr", "sdtEndPr", "rt", "instrText", "delText"}
_ANCHORED = frozenset({"txbxContent", "chart", "relIds", "txBody", "textpath", *NOTE_REFERENCES})
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MATH_OPERATORS = {"den": "/", "sup": "^", "sub": "_"}
# The Symbol font puts Greek where ASCII has Latin. Dropping its mu would turn 5 μg into 5 g.
_SYMBOL_FONT = dict(
    zip(
        b"abcdefghijklmnopqrstuvwxyzDFGLPQSWY-\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΨ−≤∞←→°±≥×•÷≠≈√",
        strict=True,
    )
)


class RunReader:
    """Reads the paragraphs of one part in order, since a field can span several."""

    def __init__(self) -> None:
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
        return "".join(self._text(child, anchored) for child in children(element))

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
        if (properties := find(run, "rPr")) is None:
            return self._inside(run, anchored)
        text = self._inside(run, anchored)
        if is_on(properties, "vanish"):
            return ""
        return superscript(text) if value_at(properties, "vertAlign") == "superscript" else text

    def _field_mark(self, mark: Element) -> str:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(False)
            return _form_value(find(mark, "ffData"))
        if self._fields:
            self._fields[-1:] = [True] if kind == "separate" else []
        return ""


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
    if attribute(element, "font") == "Symbol":
        return _SYMBOL_FONT.get(code & 0xFF, "")
    return chr(code) if 0xFF < code < 0xD800 else ""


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
