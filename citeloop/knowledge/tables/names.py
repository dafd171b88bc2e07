"""The tables that one caller may read, by their names: `path`, `path#sheet` or `path#2`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from citeloop.errors import InvalidInputError, NotFoundError
from citeloop.knowledge.store.chroma import slices
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import FileTable
from citeloop.knowledge.store.tables import read_infos, read_tables
from citeloop.readers.extraction import TypedTable
from citeloop.schemas import TableInfo

_DOCUMENTS_A_READ = 50
_NAMES_LISTED = 40


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


class ReadableTables:
    def __init__(self, store: KnowledgeStore, files: FileTable, documents: Sequence[str]) -> None:
        self._store, self._files = store, files
        self._texts = {path: files.texts[path] for path in documents}
        self._read: dict[str, list[TypedTable]] = {}

    def __iter__(self) -> Iterator[TableInfo]:
        for paths in slices(list(self._texts), _DOCUMENTS_A_READ):
            infos: dict[int, list[TableInfo]] = {}
            for index_id in {self._texts[path].index_id for path in paths}:
                keys = [self._texts[path].key for path in paths]
                infos |= read_infos(self._store.texts(index_id), keys)
            for path in paths:
                yield from (_placed(info, path) for info in infos.get(self._texts[path].key, ()))

    def load(self, name: str) -> TypedTable:
        """A document's path alone means its first table."""
        # A file's name can hold a # too.
        for end in [len(name), *(mark.start() for mark in re.finditer("#", name))][:100]:
            if (path := self._files.with_tables.find(name[:end])) in self._texts:
                assert path is not None
                tables, part = self._tables_of(path), name[end:].casefold()
                named = (t for t in tables if t.info.name[len(path) :].casefold() == part)
                if table := next(named, tables[0] if part in ("", "#1") else None):
                    return table
                raise _no_such_table(name, [table.info for table in tables])
        raise _no_such_table(name, list(islice(self, _NAMES_LISTED + 1)))

    def neighbours(self, table: TableInfo) -> list[TableInfo]:
        """The other tables of its sheet, where more of its rows may stand."""
        infos = (other.info for other in self._tables_of(table.path))
        sheet = re.sub(r"#\d+$", "", table.name) if table.name.endswith("#1") else table.name
        return [o for o in infos if o.name.startswith(f"{sheet}#") and o.name != table.name]

    def _tables_of(self, path: str) -> list[TypedTable]:
        if path not in self._read:
            text = self._texts[path]
            if not (tables := read_tables(self._store.texts(text.index_id), text.key)):
                raise NotFoundError(
                    f"Chroma has lost the tables of {path!r}. Run `citeloop index --rebuild`.",
                    code="index_damaged",
                )
            self._read[path] = [TypedTable(info=_placed(t.info, path), csv=t.csv) for t in tables]
        return self._read[path]


def _placed(info: TableInfo, path: str) -> TableInfo:
    """A stored table knows no path, since every copy of its file shares it."""
    return info.model_copy(update={"name": path + info.name, "path": path})


def _no_such_table(name: str, tables: Sequence[TableInfo]) -> InvalidInputError:
    names = [quoted(table.name) for table in tables[:_NAMES_LISTED]]
    names += ["and more"] * (len(tables) > _NAMES_LISTED)
    known = f"The tables are: {', '.join(names)}." if names else "No document has a table."
    return InvalidInputError(
        f"There is no table {quoted(name[:200])}. {known}", code="bad_statement"
    )
