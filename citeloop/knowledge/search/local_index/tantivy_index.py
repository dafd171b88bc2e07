"""What the three tantivy indexes of a host have in common."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from tantivy import DocAddress, Document, Index, Query, Schema

_WRITER_BYTES = 48_000_000


class IndexWriter:
    """Nothing is seen before `commit`. The caller keeps other writers out."""

    def __init__(self, schema: Schema, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._schema = schema
        self._writer = Index(schema, str(folder)).writer(_WRITER_BYTES, num_threads=1)

    def add(self, **fields: int | str | bytes) -> None:
        self._writer.add_document(Document.from_dict(fields, self._schema))

    def remove(self, field: str, values: Iterable[int | str]) -> None:
        query = Query.term_set_query(self._schema, field, list(values))
        self._writer.delete_documents_by_query(query)

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        self._writer.wait_merging_threads()


class IndexReader:
    """The index as it was when opened, whatever is written or deleted afterwards."""

    SCHEMA: ClassVar[Schema]
    FOLDER: ClassVar[str]

    def __init__(self, parent: Path) -> None:
        index = Index.open(str(parent / self.FOLDER))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    @classmethod
    def writer(cls, parent: Path) -> IndexWriter:
        return IndexWriter(cls.SCHEMA, parent / cls.FOLDER)

    def _best(self, query: Query, n: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, n, count=False).hits

    def _all(self, query: Query, expected: int) -> list[DocAddress]:
        limit = expected + 1
        while len(found := self._best(query, limit)) == limit:
            limit *= 16
        return [address for _, address in found]

    def _column(self, name: str, addresses: list[DocAddress]) -> list[Any]:
        return self._searcher.fast_field_values(name, addresses)

    def _any_of(self, field: str, values: Iterable[int]) -> Query:
        return Query.term_set_query(self.SCHEMA, field, list(values))
