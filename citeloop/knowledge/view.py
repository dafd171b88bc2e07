"""The knowledge base as one caller sees it: the only way to its documents and memories.

The API, the agent's tools and the MCP server each take a view, so what a caller may read is
decided here and nowhere else. Each call reads the rules afresh.
"""

import base64
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from citeloop.access.rules import Clearance
from citeloop.access.rules_file import read_rules
from citeloop.errors import InvalidInputError
from citeloop.knowledge.backend import KnowledgeBackend
from citeloop.knowledge.memories import Memories
from citeloop.knowledge.readable import may_read
from citeloop.knowledge.store.records import CatalogueSnapshot, FileTable
from citeloop.schemas import (
    Date,
    Document,
    DocumentText,
    IndexState,
    Matches,
    Owner,
    Page,
    SearchMode,
    SearchResults,
    TableInfo,
    TableResult,
)
from citeloop.surrogates import valid_unicode
from citeloop.wording import BAD_CURSOR

if TYPE_CHECKING:
    from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot


class KnowledgeView:
    """Cheap to make, blocking and thread-safe. Each call sees the newest generation of the index.

    `paths` are files or folders. None is no filter; a filter that matches nothing finds nothing.
    """

    def __init__(self, backend: KnowledgeBackend, owner: Owner) -> None:
        self._backend = backend
        self._owner = owner

    @property
    def memories(self) -> Memories:
        return Memories(self._backend, self._owner, self.versions, self.hidden)

    def search(
        self,
        query: str,
        k: int = 5,
        mode: SearchMode = "hybrid",
        paths: Sequence[str] | None = None,
        after: Date | None = None,
        before: Date | None = None,
    ) -> SearchResults:
        """`after` takes in its own day, and `before` leaves its own out."""
        from citeloop.knowledge.search.hybrid import HybridSearch
        from citeloop.knowledge.search.scope import Scope

        _require_at_least(1, k=k)
        if not query.strip():
            raise InvalidInputError("The query is empty. Write what to search for.")
        if mode not in get_args(SearchMode):
            raise InvalidInputError(f"There is no mode {mode!r}. Write hybrid, vector or keyword.")
        if after and before and after >= before:
            raise InvalidInputError(
                f"No date is from {after} on and also before {before}. Swap them, or leave one out."
            )
        snapshot, local = self._index()
        store, embedders = self._backend.store, self._backend.embedders
        scope = Scope(local, local.select(paths, after, before))
        search = HybridSearch(store, snapshot, scope, embedders, valid_unicode(query))
        return SearchResults(results=search.passages(mode, k), index=local.state_of(snapshot))

    def grep(
        self, pattern: str, paths: Sequence[str] | None = None, offset: int = 0, limit: int = 20
    ) -> Matches:
        """A pattern that does not compile, or finds nothing, is tried as plain text."""
        from citeloop.knowledge.search.grep import grep

        _require_at_least(0, offset=offset)
        _require_at_least(1, limit=limit)
        snapshot, local = self._index()
        return grep(local, pattern, paths, offset, limit, local.state_of(snapshot))

    def read(
        self, path: str, offset: int = 0, length: int = 8000, page: int | None = None
    ) -> DocumentText:
        """With `page`, the range ends where that page does. `offset` counts from the document."""
        from citeloop.knowledge.search.ranges import read_range

        _require_at_least(0, offset=offset, length=length)
        return read_range(self._index()[1], path, offset, length, page)

    def original(self, path: str) -> tuple[str, bytes]:
        """The path as the catalogue spells it, and the file's bytes."""
        from citeloop.knowledge.originals import read_original

        backend, files = self._backend, self._catalogue().files
        path = files.paths.resolve(path)
        return path, read_original(backend.store, path, files.entries[path], backend.settings)

    def page_image(self, path: str, page: int, start: int, end: int) -> tuple[str, bytes]:
        """The path, and a PNG with as much of the range marked as lies on the page."""
        from citeloop.knowledge.originals import draw_page
        from citeloop.knowledge.search.ranges import read_range

        backend, local = self._backend, self._index()[1]
        whole = read_range(local, path, 0, sys.maxsize, page)
        quote = whole.text[max(start - whole.start, 0) : max(end - whole.start, 0)]
        entry = local.files.entries[whole.path]
        image = draw_page(backend.store, whole.path, entry, backend.settings, page, quote)
        return whole.path, image

    def documents(
        self,
        folder: str | None = None,
        cursor: str | None = None,
        limit: int = 100,
        name: str | None = None,
    ) -> Page[Document]:
        """Every file under `folder`, at any depth and in any state, in order of path."""
        files = self._catalogue().files
        paths = files.paths.select(None if folder is None else [folder])
        shown, following = _page(files.named(name, paths) if name else paths, cursor, limit)
        return Page(items=self._describe(files, shown), next=following)

    def paths(self, paths: Sequence[str] | None) -> list[str]:
        """The files that a filter chooses, in any state."""
        return self._catalogue().files.paths.select(paths)

    def described(self, paths: Sequence[str] | None) -> list[Document]:
        files = self._catalogue().files
        return self._describe(files, files.paths.select(paths))

    def has_tables(self, paths: Sequence[str] | None) -> bool:
        return bool(self._catalogue().files.with_tables.select(paths))

    def tables(
        self, paths: Sequence[str] | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[TableInfo]:
        """Those of `limit` documents."""
        from citeloop.knowledge.tables.names import ReadableTables

        files = self._catalogue().files
        shown, following = _page(files.with_tables.select(paths), cursor, limit)
        return Page(items=list(ReadableTables(self._backend.store, files, shown)), next=following)

    def query_tables(
        self, sql: str, paths: Sequence[str] | None = None, *, as_evidence: bool = False
    ) -> TableResult:
        """It may block for as long as a statement may run."""
        from citeloop.knowledge.tables.names import ReadableTables
        from citeloop.knowledge.tables.statement import run_statement

        files = self._catalogue().files
        tables = ReadableTables(self._backend.store, files, files.with_tables.select(paths))
        return run_statement(sql, tables, self._backend.settings, as_evidence=as_evidence)

    def document(self, path: str) -> Document:
        files = self._catalogue().files
        return self._describe(files, [files.paths.resolve(path)])[0]

    def versions(self, paths: Sequence[str]) -> dict[str, str]:
        """The version that searches see now, for each of these documents that has one."""
        texts = self._catalogue().files.texts
        return {path: texts[path].version for path in paths if path in texts}

    def state(self) -> IndexState:
        return self._catalogue().state

    def put_upload(
        self,
        path: str,
        data: bytes,
        *,
        force: bool = False,
        replace: bool = True,
        keep_readable: bool = False,
    ) -> Document:
        """Keep a file under `uploads/`. It is pending until a sync covers its path.

        Under rules, another's upload is replaced only with `force`, and stays theirs.
        """
        from citeloop.knowledge.sources.uploads import UploadTerms, put_upload

        minds_owners = bool(self._clearance()) and not force
        terms = UploadTerms(self._owner.key or None, minds_owners, force, replace, keep_readable)
        return put_upload(self._backend.store, path, data, self._backend.settings, terms)

    def delete_upload(self, path: str, *, force: bool = False) -> None:
        """The upload leaves every tool at once."""
        from citeloop.knowledge.sources.uploads import UploadTerms, delete_upload

        files = (self._backend.store.catalogue.latest() if force else self._catalogue()).files
        terms = UploadTerms(self._owner.key or None, bool(self._clearance()) and not force)
        delete_upload(self._backend.store, files.paths.resolve(path), terms)

    def clearance(self) -> str | None:
        """Changes when this caller's access may have. None without rules."""
        return clearance.digest if (clearance := self._clearance()) else None

    def hidden(self, paths: Sequence[str]) -> set[str]:
        """Those that the caller may not read, whether or not they exist."""
        if not (paths and (clearance := self._clearance())):
            return set()
        entries, key = self._backend.store.catalogue.latest().files.entries, self._owner.key
        return {path for path in paths if not may_read(clearance, key, path, entries.get(path))}

    def _describe(self, files: FileTable, paths: Sequence[str]) -> list[Document]:
        minds_owners, documents = bool(self._clearance()), []
        for path in paths:
            entry = files.entries[path]
            is_theirs = not minds_owners or entry.owner == (self._owner.key or None)
            documents.append(document := entry.describe(path))
            document.own_upload = entry.upload is not None and is_theirs
        return documents

    def _clearance(self) -> Clearance | None:
        rules = read_rules(self._backend.settings)
        return rules.clearance(self._owner) if rules else None

    def _catalogue(self) -> CatalogueSnapshot:
        clearance, whole = self._clearance(), self._backend.store.catalogue.latest()
        if clearance is None:
            return whole
        part = self._backend.readable.get(whole.files, clearance, self._owner.key)
        return replace(whole, files=part.files)

    def _index(self) -> "tuple[CatalogueSnapshot, SearchSnapshot]":
        clearance, (whole, local) = self._clearance(), self._backend.local_index.latest()
        if clearance is None:
            return whole, local
        part = self._backend.readable.get(local.files, clearance, self._owner.key)
        return replace(whole, files=part.files), part.of_index(local)


def _require_at_least(lowest: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if number < lowest:
            raise InvalidInputError(f"{name} is {number}. Give {lowest} or more.")


def _page(paths: list[str], cursor: str | None, limit: int) -> tuple[list[str], str | None]:
    _require_at_least(1, limit=limit)
    start = bisect_right(paths, _order(_from_cursor(cursor)), key=_order) if cursor else 0
    shown, has_more = paths[start : start + limit], start + limit < len(paths)
    return shown, base64.urlsafe_b64encode(shown[-1].encode()).decode() if has_more else None


def _order(path: str) -> tuple[str, str]:
    return unicodedata.normalize("NFC", path), path


def _from_cursor(cursor: str) -> str:
    try:
        return base64.b64decode(cursor, altchars="-_", validate=True).decode()
    except ValueError:
        raise InvalidInputError(BAD_CURSOR, code="invalid_cursor") from None
