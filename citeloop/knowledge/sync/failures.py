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
        if problem := entry.problem:
            listed = result.skipped if problem.state == "skipped" else result.failed
            listed.append(FileProblem(path=path, reason=problem.reason))
        elif entry.text and entry.text.warnings:
            result.warnings += [FileProblem(path=path, reason=why) for why in entry.text.warnings]


def _limits(settings: ReadingSettings) -> int:
    return key_of(*(float(getattr(settings, name)) for name in ReadingSettings.model_fields))
