"""The dates that programs write when they have none."""

from datetime import UTC, date, datetime, timedelta

# The zeros of clocks, as time zones on either side of Greenwich show them.
_ZEROS = frozenset(
    date(year, 1, 1) - timedelta(days) for year in (1601, 1900, 1970, 1980) for days in (0, 1)
)
# A file inherits its creation date from the template that it was made from.
_TEMPLATES = frozenset(
    {
        date(1996, 10, 14),  # Excel 97
        date(2000, 1, 1),  # Reproducible builds, such as ReportLab's
        date(2006, 8, 16),  # PowerPoint 2007
        date(2006, 9, 16),  # Excel 2007
        date(2013, 1, 27),  # python-pptx
        date(2013, 12, 23),  # python-docx
        date(2015, 6, 5),  # Excel 2016
    }
)
_FIRST_FILES = date(1981, 1, 1)


def real_date(day: date | None) -> date | None:
    return None if day in _ZEROS else day


def real_creation_date(day: date | None) -> date | None:
    if day is None or day in _TEMPLATES:
        return None
    return day if _FIRST_FILES <= day <= datetime.now(UTC).date() + timedelta(1) else None
