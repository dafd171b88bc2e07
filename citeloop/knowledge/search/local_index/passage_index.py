"""Every passage of a host's documents: ranked by BM25, and found by its chunks' vectors."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from pydantic import TypeAdapter
from tantivy import DocAddress, Occur, Order, Query, SchemaBuilder

from citeloop.knowledge.rows import condense
from citeloop.knowledge.search.local_index.passages import PassageText
from citeloop.knowledge.search.local_index.tantivy_index import IndexReader, IndexWriter
from citeloop.knowledge.search.local_index.terms import index_terms
from citeloop.readers.extraction import TRAIL_SEPARATOR

_STORED = TypeAdapter(PassageText)


class PassageRef(NamedTuple):
    content: int
    start: int


class PassageIndex(IndexReader):
    FOLDER = "passages"
    SCHEMA = (
        SchemaBuilder()
        .add_integer_field("content", indexed=True, fast=True)
        .add_integer_field("start", indexed=True, fast=True)
        .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        .add_bytes_field("passage", stored=True, indexed=False)
        .build()
    )

    @staticmethod
    def add(writer: IndexWriter, key: int, passage: PassageText, language: str) -> None:
        text = _with_heading(condense(passage.text, figures=True), passage.heading)
        stored = _STORED.dump_json(passage, exclude_defaults=True)
        terms = index_terms(text, language)
        writer.add(content=key, start=passage.start, terms=terms, passage=stored)

    def rank(
        self, terms: Mapping[str, float], n: int, contents: Collection[int] | None
    ) -> dict[PassageRef, float]:
        """The `n` best by BM25 with these weights, within `contents` if it is given."""
        query = Query.boolean_query(
            [
                (Occur.Should, Query.boost_query(self._term("terms", term), weight))
                for term, weight in terms.items()
            ]
        )
        if contents is not None:
            allowed = Query.const_score_query(self._any_of("content", contents), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, allowed)])
        found = self._best(query, n)
        hits = self._refs([address for _, address in found])
        return {hit: score for hit, (score, _) in zip(hits, found, strict=True)}

    def first_of(self, content: int) -> PassageRef | None:
        query = self._term("content", content)
        found = self._searcher.search(query, 1, False, "start", order=Order.Asc).hits
        return next(iter(self._refs([address for _, address in found])), None)

    def share_with(self, term: str) -> float:
        """Of all passages."""
        return self._searcher.doc_freq("terms", term) / max(len(self), 1)

    def text(self, hit: PassageRef) -> PassageText:
        parts = [(Occur.Must, self._term(field, value)) for field, value in hit._asdict().items()]
        [(_, address)] = self._best(Query.boolean_query(parts), 1)
        return _STORED.validate_json(self._searcher.doc(address)["passage"][0])

    def _term(self, field: str, value: int | str) -> Query:
        return Query.term_query(self.SCHEMA, field, value, "freq")

    def _refs(self, addresses: list[DocAddress]) -> list[PassageRef]:
        columns = (self._column(name, addresses) for name in PassageRef._fields)
        return list(map(PassageRef, *columns))


class VectorIndex(IndexReader):
    """Which passages have which vectors. As rows of the other index, they would skew BM25."""

    FOLDER = "vectors"
    SCHEMA = (
        SchemaBuilder()
        .add_integer_field("content", indexed=True, fast=True)
        .add_integer_field("start", fast=True)
        .add_integer_field("vector", indexed=True, fast=True)
        .build()
    )

    @staticmethod
    def add(writer: IndexWriter, key: int, passage: PassageText) -> None:
        for vector in passage.vectors:
            writer.add(content=key, start=passage.start, vector=vector)

    def passages_with(self, vectors: Collection[int]) -> Iterator[tuple[int, PassageRef]]:
        # For a search's hundred keys, a union is four times as fast as tantivy's set query.
        terms = (Query.term_query(self.SCHEMA, "vector", key, "basic") for key in vectors)
        query = Query.boolean_query([(Occur.Should, term) for term in terms])
        addresses = self._all(query, expected=2 * len(vectors))
        keys, *columns = (self._column(name, addresses) for name in ("vector", *PassageRef._fields))
        return zip(keys, map(PassageRef, *columns), strict=True)

    def vectors_of(self, contents: Collection[int]) -> list[int]:
        addresses = self._all(self._any_of("content", contents), expected=1000)
        return list(set(self._column("vector", addresses)))


def _with_heading(text: str, heading: str | None) -> str:
    """A section's first passage begins with its heading, which must not count twice."""
    titles = (heading or "").split(TRAIL_SEPARATOR)
    trail = [title for title in titles if title not in text[: len(title) + 8]]
    return " ".join([*trail, text])
