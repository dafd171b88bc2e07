"""How files are read, and the limits on reading one."""

from pydantic import Field

from citeloop.settings.group import SettingsGroup

MEGABYTE = 1024 * 1024


class ReadingSettings(SettingsGroup):
    """Reading files"""

    ocr: bool = True
    """Recognise the text of scanned pages and of images. It takes seconds for each page."""
    max_file_mb: int = Field(200, ge=1)
    """The largest file that is read, in megabytes."""
    max_unzipped_mb: int = Field(300, ge=1)
    """How far one file may expand, as unzipped XML or as text, in megabytes."""
    parse_timeout: float = Field(300, gt=0, allow_inf_nan=False)
    """The seconds that reading one file may take. The time spent on OCR does not count."""
    parse_memory_mb: int = Field(2048, ge=256)
    """The memory that reading one file may take, in megabytes."""
