"""Why a file gives no text: the reasons that several readers share."""

from citeloop.errors import UnreadableFileError
from citeloop.settings.group import ENV_PREFIX
from citeloop.settings.reading import MEGABYTE, ReadingSettings

SKIP_CODES = frozenset({"empty", "encrypted", "no_text", "outside_folder", "unsupported_format"})
"""The file holds nothing for us. Any other code means that reading it failed."""


def check_file_size(size: int, settings: ReadingSettings) -> None:
    if size > settings.max_file_mb * MEGABYTE:
        raise over_limit(f"It is too large: over {settings.max_file_mb} MB", "max_file_mb")


def check_expanded_size(size: int, settings: ReadingSettings) -> None:
    if size > (limit := settings.max_unzipped_mb) * MEGABYTE:
        raise over_limit(f"It is too large: it expands to over {limit} MB", "max_unzipped_mb")


def over_limit(cause: str, setting: str, code: str = "too_large") -> UnreadableFileError:
    return UnreadableFileError(
        f"{cause}. Split the file, or raise the limit {ENV_PREFIX}{setting.upper()}.", code=code
    )


def corrupt(cause: object) -> UnreadableFileError:
    detail = ascii(str(cause)[:200].rstrip("."))[1:-1] or type(cause).__name__
    return UnreadableFileError(
        f"It is corrupt ({detail}). Open it in its own program and save it again.", code="corrupt"
    )


def encrypted(remedy: str = "Save a copy without a password") -> UnreadableFileError:
    return UnreadableFileError(f"It is encrypted. {remedy}.", code="encrypted")


def unsupported(what: str, remedy: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"It is {what}, which is an unsupported format. {remedy}.", code="unsupported_format"
    )
