"""Long-term memory: the cited findings of answered questions, kept in Chroma by owner."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from citeloop.errors import ConfigurationError, InvalidInputError, NotFoundError
from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.schemas import Citation, Memory, Owner, Page
from citeloop.wording import BAD_CURSOR

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from citeloop.knowledge.store.chroma import Collection

_FORMAT = 1
_WIDTH = 1024
_RECALLED = 3
# Only a first cut. The agent goes on to ask whether the quotes are relevant to its question.
_GREATEST_DISTANCE = 0.55

_Versions = Callable[[Sequence[str]], Mapping[str, str]]
_Hidden = Callable[[Sequence[str]], set[str]]


class Memories:
    """One owner's memories. Every method blocks."""

    def __init__(
        self, backend: KnowledgeBackend, owner: Owner, versions: _Versions, hidden: _Hidden
    ) -> None:
        self._backend = backend
        self._owner = owner
        self._versions, self._hidden = versions, hidden
        self._owned: dict[str, Any] = {"owner": _digest(owner.key, owner.user)}

    def remember(self, question: str, answer: str, citations: Sequence[Citation]) -> None:
        """A second answer to one question replaces the first, so a rerun adds nothing."""
        memory = Memory(
            id=_digest(self._owner.key, self._owner.user, " ".join(question.casefold().split())),
            user=self._owner.user,
            question=question,
            answer=answer,
            citations=list(citations),
            created_at=datetime.now(UTC),
        )
        embedder = self._backend.embedders.main
        self._collection.upsert(
            ids=[memory.id],
            embeddings=_pad(embedder.embed_documents([f"{question}\n{answer}"])[0]),
            documents=[memory.model_dump_json()],
            metadatas=[{**self._owned, "format": _FORMAT, "embedder": embedder.name}],
        )

    def recall(self, question: str) -> Sequence[Memory]:
        """The memories closest to the question, of those whose sources are unchanged."""
        embedder = self._backend.embedders.main
        found = self._collection.query(
            query_embeddings=_pad(embedder.embed_query(question)),
            n_results=_RECALLED,
            where={"$and": [self._owned, {"embedder": embedder.name}]},
            include=["documents", "metadatas", "distances"],
        )
        documents, metadatas, distances = found["documents"], found["metadatas"], found["distances"]
        if not (documents and metadatas and distances):
            return []
        rows = zip(documents[0], metadatas[0], distances[0], strict=True)
        return self._current(
            [_read(text, metadata) for text, metadata, far in rows if far <= _GREATEST_DISTANCE]
        )

    def list(self, cursor: str | None = None, limit: int = 50) -> Page[Memory]:
        """In order of id, so that deleting while paging skips nothing."""
        if cursor and not (cursor.isascii() and cursor.isalnum()):
            raise InvalidInputError(BAD_CURSOR, code="invalid_cursor")
        ids = self._collection.get(where=self._owned, include=[])["ids"]
        ids = sorted(id_ for id_ in ids if id_ > (cursor or ""))
        items = sorted(self._load(ids[:limit]), key=lambda memory: memory.id)
        return Page[Memory](items=items, next=ids[limit - 1] if len(ids) > limit else None)

    def get(self, memory_id: str) -> Memory:
        if found := self._load([memory_id] if memory_id.isalnum() else []):
            return found[0]
        raise NotFoundError("There is no such memory. List the memories to see their ids.")

    def delete(self, memory_id: str) -> None:
        self._collection.delete(ids=[self.get(memory_id).id])

    def clear(self) -> None:
        self._collection.delete(where=self._owned)

    @property
    def _collection(self) -> "Collection":
        return self._backend.store.memories()

    def _load(self, ids: Sequence[str]) -> Sequence[Memory]:
        if not ids:
            return []
        found = self._collection.get(ids=[*ids], where=self._owned)
        rows = zip(found["documents"] or (), found["metadatas"] or (), strict=True)
        return self._current([_read(text, metadata) for text, metadata in rows])

    def _current(self, memories: Sequence[Memory]) -> Sequence[Memory]:
        """Drop each memory that cites a document which has changed or gone.

        One whose document is hidden from its owner is only left out, since a rule can change back.
        """
        sources = {citation.source for memory in memories for citation in memory.citations}
        hidden = self._hidden(sorted(sources))
        memories = [m for m in memories if hidden.isdisjoint(c.source for c in m.citations)]
        versions = self._versions(sorted(sources)) if sources else {}
        stale = [
            memory.id
            for memory in memories
            if any(versions.get(cited.source) != cited.version for cited in memory.citations)
        ]
        if stale:
            self._collection.delete(ids=stale)
        return [memory for memory in memories if memory.id not in stale]


def _pad(vector: "NDArray[np.float32]") -> "NDArray[np.float32]":
    """A collection has one width for ever, and the embedder can change. Zeros keep the cosine."""
    row = vector[:_WIDTH].copy()
    row.resize((1, _WIDTH), refcheck=False)
    return row


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _read(document: str, metadata: Mapping[str, Any]) -> Memory:
    if metadata["format"] > _FORMAT:
        raise ConfigurationError("A newer Citeloop wrote these memories. Upgrade this one.")
    return Memory.model_validate_json(document)
