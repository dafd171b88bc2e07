"""What the steps of a sync hand to each other. Each step may run on another machine, or twice."""

from typing import NamedTuple

from pydantic import BaseModel

from citeloop.knowledge.chunks import CHUNKER_VERSION
from citeloop.knowledge.store.keys import key_of
from citeloop.readers import READER_VERSION
from citeloop.schemas import IndexResult


class PlannedFile(NamedTuple):
    path: str
    before: int | None
    """The key of the text that it had. With this, a batch that runs twice counts the same."""


class Batch(BaseModel):
    files: list[PlannedFile]
    total: int
    """The files in all of the job's batches."""
    force: bool = False
    """Embed again even what has a vector."""


class Plan(BaseModel):
    batches: list[Batch]
    result: IndexResult
    """What was settled without a batch."""


class Watcher:
    """Follows a batch. It stops the batch by raising, and finished files stay finished."""

    def check(self) -> None:
        """Called between small steps."""

    def finished(self, done: int, path: str, chunks_embedded: int) -> None:
        """`done` files of the batch are searchable, `path` the last of them."""

    def working(self, done: int, path: str, detail: str) -> None:
        """How far a long file has come."""


def recipe_for(space: str) -> int:
    """Stands for everything but a file's bytes that decides its text, chunks and vectors."""
    return key_of(space, READER_VERSION, CHUNKER_VERSION)
