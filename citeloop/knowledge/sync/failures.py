"""Files that give no text: how they are recorded and reported, and when they are tried again."""

from collections.abc import Mapping

from citeloop.errors import UnreadableFileError
from citeloop.knowledge.store.keys import key_of
from citeloop.knowledge.store.records import FileEntry, ReadFailure
from citeloop.readers.errors import SKIP_CODES
from citeloop.schemas import FileProblem, IndexResult
from citeloop.settings.reading import ReadingSettings


def failure_from(error: UnreadableFileError, settings: ReadingSettings) -> ReadFailure:
    # A timeout counts as lasting: retrying it would add minutes to every sync.
    limits = None if error.code == "not_accessible" else _limits(settings)
    return ReadFailure("skipped" if error.code in SKIP_CODES else "failed", str(error), limits)


def should_retry(failure: ReadFailure, settings: ReadingSettings) -> bool:
    return failure.limits != _limits(settings)


def list_problems(entries: Mapping[str, FileEntry], result: IndexResult) -> None:
    """Every sync names them again, though nothing changed: no file is left out in silence."""
    for path, entry in entries.items():
        if entry.problem:
            _list_failure(path, entry.problem, result)
        elif text := entry.newest_text:
            result.warnings += [FileProblem(path=path, reason=why) for why in text.warnings]


def list_refusal(path: str, refusal: ReadFailure, result: IndexResult) -> None:
    reason = f"{refusal.reason} The earlier file of this name was kept."
    _list_failure(path, ReadFailure(refusal.state, reason), result)


def _list_failure(path: str, failure: ReadFailure, result: IndexResult) -> None:
    listed = result.skipped if failure.state == "skipped" else result.failed
    listed.append(FileProblem(path=path, reason=failure.reason))


def _limits(settings: ReadingSettings) -> int:
    return key_of(*(float(getattr(settings, name)) for name in ReadingSettings.model_fields))
