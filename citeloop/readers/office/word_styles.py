"""What Word keeps outside a paragraph: its heading level, its list number and its type."""

import re
from collections.abc import Iterator
from itertools import chain

from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.elements import (
    OFF,
    Element,
    attribute,
    find,
    name_of,
    number_at,
    value_at,
)

_HEADING_NAME = re.compile(r"heading ?([1-9])|title", re.I)
_BODY_TEXT = 9
_FIRST_ROW = 0x20
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class WordStyles:
    def __init__(self, archive: OfficeArchive) -> None:
        self._styles = _by_id(archive, "styles", "style", "styleId")
        self._run_properties = {
            name_of(setting)
            for style in self._styles.values()
            for setting in style.iterfind("{*}rPr/*")
        }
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
            return spell_number(
                count, "" if find(level, "isLgl") is not None else value_at(shown, "numFmt")
            )

        return re.sub(r"%([1-9])", spell, value_at(level, "lvlText") or "")

    def run_property(self, run: Element, name: str) -> Element | None:
        """A property such as `strike`, from the run, its own style, or its paragraph's style."""
        if (direct := find(run, f"rPr/{name}")) is not None or name not in self._run_properties:
            return direct
        paragraph = next(run.iterancestors("{*}p"), None)
        styles = chain(
            self._styles_from(value_at(run, "rPr/rStyle")),
            self._styles_from(value_at(paragraph, "pPr/pStyle")),
        )
        found = (find(style, f"rPr/{name}") for style, _ in styles)
        return next((setting for setting in found if setting is not None), None)

    def run_is(self, run: Element, switch: str) -> bool:
        setting = self.run_property(run, switch)
        return setting is not None and attribute(setting, "val") not in OFF

    def marks_first_row(self, table: Element) -> bool:
        """Whether the table's style sets its first row apart."""
        look = find(table, "tblPr/tblLook")
        flags = attribute(look, "val") or "20"
        if attribute(look, "firstRow") in OFF or not int(flags, 16) & _FIRST_ROW:
            return False
        return any(
            attribute(part, "type") == "firstRow"
            for style, _ in self._styles_from(value_at(table, "tblPr/tblStyle"))
            if style is not None
            for part in style.iterchildren("{*}tblStylePr")
        )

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
        yield from self._styles_from(value_at(paragraph, "pPr/pStyle"))

    def _styles_from(self, style_id: str | None) -> Iterator[tuple[Element | None, str]]:
        seen = set()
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


def spell_number(number: int, form: str | None) -> str:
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
