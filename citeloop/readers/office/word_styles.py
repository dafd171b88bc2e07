"""What Word keeps outside a paragraph: whether it is a heading, and its number in a list."""

import re
from collections.abc import Iterator

from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.elements import Element, attribute, find, number_at, value_at

_HEADING_NAME = re.compile(r"heading ?([1-9])|title", re.I)
_BODY_TEXT = 9
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class WordStyles:
    def __init__(self, archive: OfficeArchive) -> None:
        self._styles = _by_id(archive, "styles", "style", "styleId")
        self._lists = _by_id(archive, "numbering", "num", "numId")
        self._definitions = _by_id(archive, "numbering", "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._restarted: set[tuple[str | None, int]] = set()

    def heading_level(self, paragraph: Element) -> int | None:
        """From 0 for the title. Style ids are translated, but their names are always English."""
        for holder, name in self._lineage(paragraph):
            if named := _HEADING_NAME.fullmatch(name):
                return int(named[1] or 0)
            if (outline := number_at(holder, "pPr/outlineLvl", -1)) >= 0:
                return outline + 1 if outline < _BODY_TEXT else None
        return None

    def next_label(self, paragraph: Element) -> str | None:
        """The bullet or number that Word shows. Call once a paragraph, in order: it counts."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if (listing := self._lists.get(list_id)) is None:
            return None
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        level = self._level(listing, depth)
        # Lists of one definition count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(value_at(listing, "abstractNumId"), {})
        counts[depth] = counts.get(depth, number_at(level, "start", 1) - 1) + 1
        if (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            override = _at_depth(listing, "lvlOverride", depth)
            counts[depth] = number_at(override, "startOverride", counts[depth])
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if value_at(level, "numFmt") == "bullet" or level is None:
            return "-"

        def spell(place: re.Match[str]) -> str:
            shown = self._level(listing, int(place[1]) - 1)
            count = counts.setdefault(int(place[1]) - 1, number_at(shown, "start", 1))
            return _spell(
                count, "" if find(level, "isLgl") is not None else value_at(shown, "numFmt")
            )

        return re.sub(r"%([1-9])", spell, value_at(level, "lvlText") or "")

    def _level(self, listing: Element, depth: int) -> Element | None:
        if (own := find(_at_depth(listing, "lvlOverride", depth), "lvl")) is not None:
            return own
        definition = self._definitions.get(value_at(listing, "abstractNumId"))
        if (style := self._styles.get(value_at(definition, "numStyleLink"))) is not None:
            linked = self._lists.get(value_at(style, "pPr/numPr/numId"))
            definition = self._definitions.get(value_at(linked, "abstractNumId"))
        return _at_depth(definition, "lvl", depth)

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        values = (value_at(holder, path) for holder, _ in self._lineage(paragraph))
        return next((value for value in values if value is not None), None)

    def _lineage(self, paragraph: Element) -> Iterator[tuple[Element | None, str]]:
        """The paragraph, its style, and the styles that this is based on, each with its name."""
        yield paragraph, ""
        style_id, seen = value_at(paragraph, "pPr/pStyle"), set()
        while style_id and style_id not in seen:
            seen.add(style_id)
            style = self._styles.get(style_id)
            yield style, value_at(style, "name") or style_id
            style_id = value_at(style, "basedOn")


def _by_id(archive: OfficeArchive, kind: str, name: str, key: str) -> dict[str | None, Element]:
    return {
        identifier: element
        for part in archive.related(archive.main, kind)
        for element in archive.xml(part).iterchildren(f"{{*}}{name}")
        if (identifier := attribute(element, key))
    }


def _at_depth(parent: Element | None, name: str, depth: int) -> Element | None:
    levels = () if parent is None else parent.iterchildren(f"{{*}}{name}")
    return next((level for level in levels if attribute(level, "ilvl") == str(depth)), None)


def _spell(number: int, form: str | None) -> str:
    if form == "none":
        return ""
    if form == "decimalZero":
        return f"{number:02}"
    if not form or not form.endswith(("Letter", "Roman")) or not 0 < number < 4000:
        return str(number)
    if form.endswith("Letter"):
        rounds, letter = divmod(number - 1, 26)
        spelt = chr(ord("a") + letter) * (rounds + 1)
    else:
        spelt = ""
        for value, numeral in _ROMAN:
            times, number = divmod(number, value)
            spelt += numeral * times
    return spelt.upper() if form.startswith("upper") else spelt
