"""Calculates a workbook whose formulas were saved with no results, as report scripts save them."""

import re
from datetime import UTC, datetime

import formualizer

from citeloop.readers.office.archive import OfficeArchive
from citeloop.settings.reading import ReadingSettings

_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_CALL = re.compile(r"(?<![\w.])([A-Za-z_][\w.]*)\(")


def calculated(data: bytes, settings: ReadingSettings) -> OfficeArchive | None:
    """The same workbook with its results, or None where they could not be trusted."""
    archive = OfficeArchive(data, settings)
    # Inside IFERROR, a function that the engine lacks would give a wrong result and no error.
    if not all(map(_is_known, _functions(archive))):
        return None
    try:
        result = formualizer.recalculate_xlsx_bytes(
            data, deterministic_timestamp_utc=_saved_at(archive)
        )
    except (OSError, RuntimeError, ValueError):
        return None
    return OfficeArchive(result["bytes"], settings)


def _functions(archive: OfficeArchive) -> set[str]:
    return {
        name.upper()
        for part in archive.related(archive.main, "worksheet")
        for row in archive.stream(part, "row")
        for formula in row.iter("{*}f")
        for name in _CALL.findall(_QUOTED.sub("", formula.text or ""))
    }


def _is_known(function: str) -> bool:
    """The engine lists no names, but it tells an unknown one from a call that lacks arguments."""
    probe = formualizer.Workbook()
    probe.add_sheet("Probe")
    probe.set_formula("Probe", 1, 1, f"={function}()")
    return bool(probe.evaluate_cell("Probe", 1, 1) != {"type": "Error", "kind": "Name"})


def _saved_at(archive: OfficeArchive) -> datetime | None:
    """TODAY() is the day of saving, as in a saved result, so the same file gives the same text."""
    for part in archive.related("", "core-properties"):
        if stated := archive.xml(part).findtext("{*}modified"):
            return datetime.fromisoformat(stated[:19]).replace(tzinfo=UTC)
    return None
