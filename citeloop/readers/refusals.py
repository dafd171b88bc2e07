"""Moved to `errors`."""

from citeloop.readers.errors import SKIP_CODES, check_file_size

__all__ = ["SKIP_CODES", "check_file_size"]
