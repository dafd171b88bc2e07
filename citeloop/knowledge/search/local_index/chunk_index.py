"""Every chunk in a tantivy index: ranked by BM25, and found by its vector or its content."""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from tantivy import DocAddress, Document, Index, Occur, Query, SchemaBuilder

from citeloop.knowledge.search.local_index.terms import index_terms
from citeloop.knowledge.store.contents import DocumentContent
from citeloop.readers.extraction import TRAIL_SEPARATOR

_WRITER_BYTES = 48_000_000

_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("content", indexed=True, fast=True)
    .add_integer_field("start", fast=True)
    .add_integer_field("vector", indexed=True, fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("passage", stored=True, indexed=False)
    .build()
)


class ChunkRef(NamedTuple):
    """A chunk, within one ChunkIndex."""

    content: int
    start: int
    vector: int
    segment: int
    row: int


class ChunkText(NamedTuple):
    text: str
    page: int | None
    heading: str | None


class ChunkWriter:
    """Nothing is seen before `commit`. The caller keeps other writers out."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._writer = Index(_SCHEMA, str(folder)).writer(_WRITER_BYTES, num_threads=1)

    def add(self, key: int, content: DocumentContent, language: str) -> None:
        for chunk in content.chunks:
            text = content.text[chunk.start : chunk.end]
            row = Document()
            row.add_integer("content", key)
            row.add_integer("start", chunk.start)
            row.add_integer("vector", chunk.vector)
            row.add_text("terms", index_terms(_with_heading(text, chunk.heading), language))
            row.add_bytes("passage", json.dumps([text, chunk.page, chunk.heading]).encode())
            self._writer.add_document(row)

    def remove(self, keys: Iterable[int]) -> None:
        self._writer.delete_documents_by_query(_any_of("content", keys))

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        self._writer.wait_merging_threads()


class ChunkIndex:
    """The index as it was when opened, whatever is written or deleted afterwards."""

    def __init__(self, folder: Path) -> None:
        index = Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    def rank(
        self, terms: Sequence[str], n: int, contents: Collection[int] | None
    ) -> dict[ChunkRef, float]:
        """The `n` best chunks by BM25, within `contents` if it is given."""
        query = Query.boolean_query(
            [(Occur.Should, Query.term_query(_SCHEMA, "terms", term, "freq")) for term in terms]
        )
        if contents is not None:
            allowed = Query.const_score_query(_any_of("content", contents), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, allowed)])
        found = self._searcher.search(query, n, count=False).hits
        hits = self._hits([address for _, address in found])
        return {hit: score for hit, (score, _) in zip(hits, found, strict=True)}

    def with_vectors(self, vectors: Collection[int]) -> list[ChunkRef]:
        return self._hits(self._all(_any_of("vector", vectors), expected=2 * len(vectors)))

    def vectors_of(self, contents: Collection[int]) -> list[int]:
        addresses = self._all(_any_of("content", contents), expected=1000)
        return list(set(self._column("vector", addresses)))

    def text(self, hit: ChunkRef) -> ChunkText:
        row = self._searcher.doc(DocAddress(hit.segment, hit.row))
        return ChunkText(*json.loads(row["passage"][0]))

    def _all(self, query: Query, expected: int) -> list[DocAddress]:
        limit = expected + 1
        while len(found := self._searcher.search(query, limit, count=False).hits) == limit:
            limit *= 16
        return [address for _, address in found]

    def _hits(self, addresses: list[DocAddress]) -> list[ChunkRef]:
        columns = [self._column(name, addresses) for name in ("content", "start", "vector")]
        return [
            ChunkRef(content, start, vector, address.segment_ord, address.doc)
            for content, start, vector, address in zip(*columns, addresses, strict=True)
        ]

    def _column(self, name: str, addresses: list[DocAddress]) -> list[int]:
        return cast(list[int], self._searcher.fast_field_values(name, addresses))


def _any_of(field: str, values: Iterable[int]) -> Query:
    return Query.term_set_query(_SCHEMA, field, list(values))


def _with_heading(text: str, heading: str | None) -> str:
    """A section's first chunk begins with its heading, which must not count twice."""
    titles = (heading or "").split(TRAIL_SEPARATOR)
    trail = [title for title in titles if title not in text[: len(title) + 8]]
    return " ".join([*trail, text])
