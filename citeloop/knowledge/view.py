"""The knowledge base as one caller sees it: the only way to its documents and memories.

The API, the agent's tools and the MCP server each take a view, so what a caller may read is
decided here and nowhere else. Every caller sees every document.
"""

import base64
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from typing import get_args

from citeloop.errors import InvalidInputError
from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.knowledge.memories import Memories
from citeloop.schemas import (
    Document,
    DocumentText,
    IndexState,
    Matches,
    Owner,
    Page,
    SearchMode,
    SearchResults,
)
from citeloop.surrogates import valid_unicode
from citeloop.wording import BAD_CURSOR


class KnowledgeView:
    """Cheap to make, blocking and thread-safe. Each call sees the newest generation of the index.

    `paths` are files or folders. None is no filter; a filter that matches nothing finds nothing.
    """

    def __init__(self, backend: KnowledgeBackend, owner: Owner) -> None:
        self._backend = backend
        self._owner = owner

    @property
    def memories(self) -> Memories:
        return Memories(self._backend, self._owner, self.versions)

    def search(
        self,
        query: str,
        k: int = 5,
        mode: SearchMode = "hybrid",
        paths: Sequence[str] | None = None,
    ) -> SearchResults:
        from citeloop.knowledge.search.hybrid import HybridSearch

        _require_at_least(1, k=k)
        if not query.strip():
            raise InvalidInputError("The query is empty. Write what to search for.")
        if mode not in get_args(SearchMode):
            raise InvalidInputError(f"There is no mode {mode!r}. Write hybrid, vector or keyword.")
        snapshot, local = self._backend.local_index.latest()
        store, embedder = self._backend.store, self._backend.embedder
        search = HybridSearch(store, snapshot, local, embedder, valid_unicode(query), paths)
        return SearchResults(results=search.passages(mode, k), index=local.state_of(snapshot))

    def grep(
        self, pattern: str, paths: Sequence[str] | None = None, offset: int = 0, limit: int = 20
    ) -> Matches:
        """A pattern that does not compile, or finds nothing, is tried as plain text."""
        from citeloop.knowledge.search.grep import grep

        _require_at_least(0, offset=offset)
        _require_at_least(1, limit=limit)
        snapshot, local = self._backend.local_index.latest()
        return grep(local, pattern, paths, offset, limit, local.state_of(snapshot))

    def read(
        self, path: str, offset: int = 0, length: int = 8000, page: int | None = None
    ) -> DocumentText:
        """With `page`, the range ends where that page does. `offset` counts from the document."""
        from citeloop.knowledge.search.ranges import read_range

        _require_at_least(0, offset=offset, length=length)
        return read_range(self._backend.local_index.latest()[1], path, offset, length, page)

    def documents(
        self, folder: str | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[Document]:
        """Every file under `folder`, at any depth and in any state, in order of path."""
        _require_at_least(1, limit=limit)
        files = self._backend.store.catalogue.latest().files
        paths = files.paths.select(None if folder is None else [folder])
        start = bisect_right(paths, _order(_from_cursor(cursor)), key=_order) if cursor else 0
        shown = paths[start : start + limit]
        more = start + limit < len(paths)
        return Page(
            items=[files.entries[path].describe(path) for path in shown],
            next=base64.urlsafe_b64encode(shown[-1].encode()).decode() if more else None,
        )

    def document(self, path: str) -> Document:
        files = self._backend.store.catalogue.latest().files
        path = files.paths.resolve(path)
        return files.entries[path].describe(path)

    def versions(self, paths: Sequence[str]) -> dict[str, str]:
        """The version that searches see now, for each of these documents that has one."""
        texts = self._backend.store.catalogue.latest().files.texts
        return {path: texts[path].version for path in paths if path in texts}

    def state(self) -> IndexState:
        return self._backend.store.catalogue.latest().state

    def put_upload(self, path: str, data: bytes) -> Document:
        """Keep a file under `uploads/`. It is pending until a sync covers its path."""
        from citeloop.knowledge.sources.uploads import put_upload

        return put_upload(self._backend.store, path, data, self._backend.settings)

    def delete_upload(self, path: str) -> None:
        """The upload leaves every tool at once."""
        from citeloop.knowledge.sources.uploads import delete_upload

        delete_upload(self._backend.store, path)


def _require_at_least(lowest: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if number < lowest:
            raise InvalidInputError(f"{name} is {number}. Give {lowest} or more.")


def _order(path: str) -> tuple[str, str]:
    return unicodedata.normalize("NFC", path), path


def _from_cursor(cursor: str) -> str:
    try:
        return base64.b64decode(cursor, altchars="-_", validate=True).decode()
    except ValueError:
        raise InvalidInputError(BAD_CURSOR, code="invalid_cursor") from None
