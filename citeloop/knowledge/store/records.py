"""What the catalogue says: which files there are, and which text and vectors each one has.

These records are stored as JSON, where a field with an alias goes by its alias.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from citeloop.errors import ConflictError
from citeloop.knowledge.paths import PathIndex
from citeloop.schemas import Document, DocumentState, IndexState

UPLOAD_BLOBS = "uploads"
"""Stands in for an index version's id: the bytes of uploads belong to none."""


@dataclass(frozen=True, slots=True)
class IndexVersion:
    """A pair of collections, for texts and for vectors. A rebuild starts a new one."""

    id: str
    embedder: str

    def require_embedder(self, name: str) -> None:
        if name != self.embedder:
            raise ConflictError(
                f"The index was built with the embedder {self.embedder}, and this process uses "
                f"{name}. Run `citeloop index --rebuild`, or set CITELOOP_EMBEDDING_MODEL back.",
                code="embedder_changed",
            )


@dataclass(frozen=True, slots=True)
class TextRef:
    """Where a file's extracted text is kept."""

    index_id: Annotated[str, Field(alias="space")]
    key: int
    version: str
    characters: int
    indexed_at: datetime
    pages: int | None = None
    warnings: tuple[str, ...] = ()
    recognised_pages: tuple[int, ...] = ()
    tables: int = 0


@dataclass(frozen=True, slots=True)
class ReadFailure:
    state: Literal["skipped", "failed"]
    reason: str
    limits: int | None = None
    """Stands for the limits under which it is sure to recur. None: it may pass by itself."""


@dataclass(frozen=True, slots=True)
class FileEntry:
    """One file. While it is pending, `text` is still its last version."""

    size: int
    stamp: str = ""
    """The times of a file of the folder, taken before it was read and so never too new."""
    upload: int | None = None
    """The key of an upload's bytes."""
    pipeline_hash: Annotated[int | None, Field(alias="recipe")] = None
    """Of the index version, reader and chunker that processed the file. None: it is pending."""
    marked: int = 0
    """The generation at which it last became pending, which tells one such time from the next."""
    text: TextRef | None = None
    problem: ReadFailure | None = None
    owner: str | None = None
    """Who uploaded it. None for a file of the folder, and for an upload whose owner is unknown."""

    @property
    def pending(self) -> bool:
        return self.pipeline_hash is None

    @property
    def state(self) -> DocumentState:
        return "pending" if self.pending else self.problem.state if self.problem else "ready"

    @property
    def blobs(self) -> set[tuple[str, int]]:
        """The index version and key of each blob that this entry keeps alive."""
        upload = set() if self.upload is None else {(UPLOAD_BLOBS, self.upload)}
        return upload | ({(self.text.index_id, self.text.key)} if self.text else set())

    def failed(self, pipeline_hash: int, failure: ReadFailure) -> "FileEntry":
        """The old text goes: it would be passed off as the file's."""
        return replace(self, pipeline_hash=pipeline_hash, text=None, problem=failure)

    def describe(self, path: str) -> Document:
        reason = self.problem.reason if self.problem else None
        document = Document(path=path, state=self.state, reason=reason, size=self.size)
        if text := self.text:
            document.version, document.indexed_at = text.version, text.indexed_at
            document.characters, document.pages = text.characters, text.pages
            document.warnings, document.tables = list(text.warnings), text.tables
            document.recognised_pages = list(text.recognised_pages)
        return document


@dataclass(frozen=True, slots=True)
class CommitHeader:
    index_versions: Annotated[tuple[IndexVersion, ...], Field(alias="spaces")] = ()
    """The last is the one that syncs write to."""
    synced_at: datetime | None = None
    sweeps: int = 0
    """How many sweeps have begun. Whoever saw a lower number may have lost what it wrote."""
    sweeping: str | None = None
    """Names the sweep that is running."""
    swept_until: float = 0
    """What was retired before this time has been erased."""
    mounts: tuple[str, ...] = ()
    """The folders that a sync found to be mount points. The data folder itself is "."."""


@dataclass(frozen=True)
class FileTable:
    """The entries, with what is worked out from them once and shared by every reader."""

    entries: Mapping[str, FileEntry] = field(default_factory=dict)

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex(self.entries)

    @cached_property
    def texts(self) -> dict[str, TextRef]:
        return {path: entry.text for path, entry in self.entries.items() if entry.text}

    @cached_property
    def with_tables(self) -> PathIndex:
        return PathIndex(path for path, text in self.texts.items() if text.tables)

    @cached_property
    def upload_owners(self) -> set[str | None]:
        return {entry.owner for entry in self.entries.values()}

    @cached_property
    def pending(self) -> int:
        return sum(entry.pending for entry in self.entries.values())

    @cached_property
    def unreadable(self) -> int:
        return sum(entry.problem is not None for entry in self.entries.values())


@dataclass(frozen=True)
class CatalogueSnapshot:
    """The catalogue at one generation. It never changes."""

    generation: int = 0
    header: CommitHeader = CommitHeader()
    files: FileTable = field(default_factory=FileTable)
    retired: Mapping[tuple[str, int], float] = field(default_factory=dict)
    """When an entry last stopped using a blob."""

    @property
    def index_version(self) -> IndexVersion | None:
        return self.header.index_versions[-1] if self.header.index_versions else None

    @property
    def state(self) -> IndexState:
        return IndexState(
            ready=len(self.files.texts),
            pending=self.files.pending,
            skipped=self.files.unreadable,
            synced_at=self.header.synced_at,
        )


@dataclass(frozen=True)
class Change:
    """What one commit does, all or nothing. An entry of None removes the file."""

    entries: Mapping[str, FileEntry | None] = field(default_factory=dict)
    header: CommitHeader | None = None
