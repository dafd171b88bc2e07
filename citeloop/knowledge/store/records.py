"""What the catalogue says: which files there are, and which text and vectors each one has.

These records are stored as JSON, where a field with an alias goes by its alias.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from citeloop.errors import ConflictError
from citeloop.knowledge.paths import PathIndex
from citeloop.schemas import Date, Document, DocumentState, IndexState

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
    chunks: int = 0
    title: str | None = None
    date: Date | None = None


@dataclass(frozen=True, slots=True)
class IncomingText:
    """The text of a file that has been read, while it waits for its vectors."""

    text: TextRef
    pipeline_hash: int
    slices: Mapping[int, int]
    """For each slice that is still to be embedded, how many of the file's chunks it has."""


@dataclass(frozen=True, slots=True)
class ReadFailure:
    state: Literal["skipped", "failed"]
    reason: str
    limits: int | None = None
    """Stands for the limits under which it is sure to recur. None: it may pass by itself."""


@dataclass(frozen=True, slots=True)
class FileEntry:
    """One file. It is pending until it is read and embedded. `text` is what searches see."""

    size: int
    stamp: str = ""
    """The file's times, taken before it was read and so never too new."""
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
    incoming: IncomingText | None = None
    fallback: "FileEntry | None" = None
    """The upload that comes back if this one, which replaces it, gives no text."""
    refusal: ReadFailure | None = None
    """Why the upload that was to replace this one gave no text."""

    @property
    def pending(self) -> bool:
        return self.pipeline_hash is None

    @property
    def is_unread(self) -> bool:
        return self.pending and self.incoming is None

    @property
    def newest_text(self) -> TextRef | None:
        return self.incoming.text if self.incoming else self.text

    @property
    def unembedded(self) -> int:
        return sum(self.incoming.slices.values()) if self.incoming else 0

    @property
    def modified_ns(self) -> int:
        """0 for an upload that was stored with no time."""
        return int(self.stamp.partition(" ")[0] or 0)

    @property
    def date(self) -> Date | None:
        """The document's own, or else the day of the file's last change, in UTC."""
        if self.text and self.text.date:
            return self.text.date
        if self.stamp:
            return _day_of(self.modified_ns)
        return self.text.indexed_at.date() if self.text else None

    @property
    def state(self) -> DocumentState:
        return "pending" if self.pending else self.problem.state if self.problem else "ready"

    @property
    def blobs(self) -> set[tuple[str, int]]:
        """The index version and key of each blob that this entry keeps alive."""
        blobs = {(text.index_id, text.key) for text in (self.text, self.newest_text) if text}
        blobs |= self.fallback.blobs if self.fallback else set()
        return blobs if self.upload is None else blobs | {(UPLOAD_BLOBS, self.upload)}

    def with_incoming(self, incoming: IncomingText) -> "FileEntry":
        """A new text is searched at once. The same text keeps its old vectors until it has new."""
        read = replace(self, fallback=None, text=incoming.text)
        if not incoming.slices:
            return replace(read, pipeline_hash=incoming.pipeline_hash, incoming=None)
        is_same = self.text and self.text.version == incoming.text.version
        return replace(read, incoming=incoming, text=self.text if is_same else incoming.text)

    def failed(self, pipeline_hash: int, failure: ReadFailure) -> "FileEntry":
        """The old text goes: it would be passed off as the file's."""
        if self.fallback:
            return replace(self.fallback, refusal=failure)
        return replace(self, pipeline_hash=pipeline_hash, text=None, incoming=None, problem=failure)

    def describe(self, path: str) -> Document:
        reason = self.problem.reason if self.problem else None
        document = Document(path=path, state=self.state, reason=reason, size=self.size)
        document.date, document.unembedded = self.date, self.unembedded
        if text := self.text:
            document.title = text.title
            document.version, document.indexed_at = text.version, text.indexed_at
            document.characters, document.pages = text.characters, text.pages
            document.warnings, document.tables = list(text.warnings), text.tables
            document.recognised_pages = list(text.recognised_pages)
        return document


def _day_of(nanoseconds: int) -> Date | None:
    """None for a time that no calendar has, as a damaged archive may set."""
    try:
        return datetime.fromtimestamp(nanoseconds // 10**9, UTC).date()
    except (OverflowError, OSError, ValueError):
        return None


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

    def has_texts_of(self, other: "FileTable") -> bool:
        """Whether both have the same paths, each with the same text and date."""
        theirs = other.entries
        return len(self.entries) == len(theirs) and all(
            (old := theirs.get(path)) is entry
            or (old and (old.text, old.stamp) == (entry.text, entry.stamp))
            for path, entry in self.entries.items()
        )

    def named(self, words: str, paths: list[str]) -> list[str]:
        """Those whose path or title holds all of the words, or parts of words, in any case."""
        parts = _folded(words).split()
        return [path for path in paths if all(part in self._names[path] for part in parts)]

    @cached_property
    def _names(self) -> dict[str, str]:
        titles = {path: text.title for path, text in self.texts.items() if text.title}
        return {path: _folded(f"{path} {titles.get(path, '')}") for path in self.entries}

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
    def embedding(self) -> dict[str, IncomingText]:
        return {path: entry.incoming for path, entry in self.entries.items() if entry.incoming}

    @cached_property
    def unembedded_contents(self) -> set[int]:
        return {incoming.text.key for incoming in self.embedding.values()}

    @cached_property
    def unembedded(self) -> int:
        return sum(sum(incoming.slices.values()) for incoming in self.embedding.values())

    @cached_property
    def chunks(self) -> int:
        return sum(text.chunks for entry in self.entries.values() if (text := entry.newest_text))

    @cached_property
    def unreadable(self) -> int:
        return sum(entry.problem is not None for entry in self.entries.values())


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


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
            embedding=len(self.files.embedding),
            chunks=self.files.chunks,
            unembedded=self.files.unembedded,
        )


@dataclass(frozen=True)
class Change:
    """What one commit does, all or nothing. An entry of None removes the file."""

    entries: Mapping[str, FileEntry | None] = field(default_factory=dict)
    header: CommitHeader | None = None
