"""Keeps each attempt as it is made, so that a stopped evaluation goes on where it was.

A attempt_log's name is a digest of all that bears on the answers, so that no score mixes two
models, settings or states of the documents.
"""

import contextlib
import fcntl
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from citeloop.errors import ConflictError
from citeloop.evaluation.answer_scores import Attempt
from citeloop.evaluation.labelled_set import Case
from citeloop.settings import Settings
from citeloop.settings.agent import AgentSettings
from citeloop.settings.builtin import BuiltinModelSettings
from citeloop.settings.embedding import EmbeddingSettings
from citeloop.settings.guardrails import GuardrailSettings

# Raise it when a saved line would no longer be read right.
_FORMAT = 1
_GROUPS = (AgentSettings, BuiltinModelSettings, EmbeddingSettings, GuardrailSettings)


class AttemptLog:
    """One line for each of the set's first questions, in their order."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        # A crash can leave half a line.
        whole = [line for line in file if line.endswith(b"\n")]
        file.truncate(sum(map(len, whole)))
        self.attempts = [Attempt.model_validate_json(line) for line in whole]

    def add(self, attempt: Attempt) -> None:
        self._file.write(attempt.model_dump_json().encode() + b"\n")
        self._file.flush()
        self.attempts.append(attempt)

    def discard(self) -> None:
        """The next run asks every question again."""
        Path(self._file.name).unlink(missing_ok=True)


@contextlib.contextmanager
def open_attempt_log(
    settings: Settings, cases: Sequence[Case], versions: Mapping[str, str]
) -> Iterator[AttemptLog]:
    names = {"url", *(name for group in _GROUPS for name in group.model_fields)}
    # A setting that is not given takes the model's own default, which may differ from its value.
    given = sorted(names & settings.model_fields_set)
    identity = ascii((settings.model_dump(include=names), given, cases, versions))
    folder = settings.home / "evaluations"
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    path = folder / f"attempts-v{_FORMAT}-{digest}.jsonl"
    # Answers quote the documents.
    path.touch(mode=0o600)
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(
                "Another command is running this evaluation. Wait for it, or stop it."
            ) from None
        yield AttemptLog(file)
