"""The limits on one SQL statement."""

from pydantic import Field

from citeloop.settings.group import SettingsGroup

STATEMENTS_AT_ONCE = 4
"""In one process. Each is a child process with its own limit of memory."""


class TableSettings(SettingsGroup):
    """SQL over tables"""

    sql_timeout: float = Field(30, gt=0, allow_inf_nan=False)
    """The seconds that one statement may take."""
    sql_memory_mb: int = Field(1024, ge=64)
    """The memory that one statement may take with its tables, in megabytes."""
    sql_max_rows: int = Field(1000, ge=1, le=100_000)
    """The rows that a statement gives at most. The model is shown up to 100 of them."""
