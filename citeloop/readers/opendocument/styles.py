"""What a style means for reading: whether its text is raised, struck out, hidden or bold."""

from typing import NamedTuple

from citeloop.readers.office.elements import Element, attribute, find, name_of
from citeloop.readers.runs import Position


class Look(NamedTuple):
    baseline: Position = Position.NORMAL
    struck: bool = False
    hidden: bool = False
    bold: bool = False

    @property
    def position(self) -> Position:
        return Position.REMOVED if self.struck or self.hidden else self.baseline


class OpenDocumentStyles:
    def __init__(self) -> None:
        self.lists: dict[str | None, dict[int, dict[str, str]]] = {}
        """The attributes of each level. The numbering of headings stands under None."""
        self._declared: dict[str | None, tuple[str | None, dict[str, str]]] = {}
        self._looks: dict[tuple[str | None, Look], Look] = {}

    def load(self, root: Element | None) -> None:
        """Copies what it needs, since a streamed element does not last."""
        for style in (
            () if root is None else root.iter("{*}style", "{*}list-style", "{*}outline-style")
        ):
            name, kind = attribute(style, "name"), name_of(style)
            if kind != "style":
                levels = map(_attributes, style)
                by_depth = {int(level.get("level", 1)): level for level in levels}
                self.lists[name if kind == "list-style" else None] = by_depth
            elif name:
                properties = _attributes(find(style, "text-properties"))
                self._declared[name] = attribute(style, "parent-style-name"), properties

    def look(self, name: str | None, outer: Look) -> Look:
        """How text in that style looks, inside text that looks like `outer`."""
        if (name, outer) not in self._looks:
            self._looks[name, outer] = _apply(self._properties(name), outer)
        return self._looks[name, outer]

    def _properties(self, name: str | None) -> dict[str, str]:
        properties: dict[str, str] = {}
        seen = set()
        while name in self._declared and name not in seen:
            seen.add(name)
            name, own = self._declared[name]
            properties = own | properties
        return properties


def _attributes(element: Element | None) -> dict[str, str]:
    items = () if element is None else element.items()
    return {key.rpartition("}")[2]: value for key, value in items}


def _apply(properties: dict[str, str], look: Look) -> Look:
    if shift := properties.get("text-position", "").partition(" ")[0]:
        lowered = shift == "sub" or shift.startswith("-")
        raised = Position.RAISED if shift.strip("0.%") else Position.NORMAL
        look = look._replace(baseline=Position.LOWERED if lowered else raised)
    if line := properties.get("text-line-through-style"):
        look = look._replace(struck=line != "none")
    if display := properties.get("display"):
        look = look._replace(hidden=display == "none")
    if weight := properties.get("font-weight"):
        look = look._replace(bold=weight in ("bold", "600", "700", "800", "900"))
    return look
