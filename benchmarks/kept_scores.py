"""Keeps the entailment model's results on disk, so that a second run pays only for new pairs."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from citeloop.inference.encoders import ENTAILMENT_MODEL, Inference, load_entailment
from citeloop.settings import Settings


def entailment_loader(settings: Settings, keep: Path | None) -> Callable[[], object]:
    """For `AnswerCheck`: the model itself, or its scores as kept in a file."""
    return partial(KeptScores, settings, keep) if keep else partial(load_entailment, settings)


class KeptScores:
    """Used in place of an `EntailmentModel`, which it loads only for a pair that is new.

    Threads and processes may share the file. Delete it when the model's graph changes.
    """

    def __init__(self, settings: Settings, path: Path | str) -> None:
        self._settings, self._path = settings, path

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS scores (pair PRIMARY KEY, inference)")
            return [self._infer(pair, database) for pair in pairs]

    def _infer(self, pair: tuple[str, str], database: sqlite3.Connection) -> Inference:
        key = hashlib.sha256(json.dumps([ENTAILMENT_MODEL, *pair]).encode()).digest()
        if kept := database.execute(
            "SELECT inference FROM scores WHERE pair = ?", [key]
        ).fetchall():
            return Inference(*json.loads(kept[0][0]))
        [inference] = load_entailment(self._settings).infer([pair])
        database.execute("REPLACE INTO scores VALUES (?, ?)", [key, json.dumps(inference)])
        return inference
