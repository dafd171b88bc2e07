"""What each document is called: its path and title, and less surely its date and first lines.

This is kept apart from the passages and their vectors, so a rename costs one row.
"""

import math
import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from tantivy import Occur, Query, SchemaBuilder

from citeloop.knowledge.search.local_index.tantivy_index import IndexReader, IndexWriter
from citeloop.knowledge.search.local_index.terms import index_terms
from citeloop.knowledge.store.records import FileEntry

SHORT = 3000
"""Characters of a document that is about one passage long."""

_OPENING = 1500
"""Characters at the start of a long document, where it names its parties, subject and year."""
_WEIGHTS = {"path": 1.0, "title": 1.0, "opening": 0.5}
_BY_CHANCE = 5
"""A word of a title or an opening names nothing if one passage in this many has it anyway."""
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MONTHS = "january february march april may june july august september october november december"


class NameMatch(NamedTuple):
    path: str
    content: int
    evidence: float
    """In nats: the log of how many times its terms narrow the documents down."""


class NameIndex(IndexReader):
    FOLDER = "names"
    SCHEMA = (
        SchemaBuilder()
        .add_text_field("file", stored=True, tokenizer_name="raw", index_option="basic")
        .add_integer_field("content", stored=True, indexed=True)
        .add_text_field("path", tokenizer_name="whitespace", index_option="basic")
        .add_text_field("title", tokenizer_name="whitespace", index_option="basic")
        .add_text_field("opening", tokenizer_name="whitespace", index_option="basic")
        .build()
    )

    @staticmethod
    def add(writer: IndexWriter, path: str, entry: FileEntry, start: str, language: str) -> None:
        """`start` is the text's first `SHORT` characters."""
        assert entry.text is not None

        def terms(text: str) -> set[str]:
            return set(index_terms(text, language).split())

        file, title, date = PurePosixPath(path), entry.text.title or "", entry.date
        words = " ".join([*file.parent.parts, file.stem])
        is_short = entry.text.characters <= SHORT
        day = f"{date} {_MONTHS.split()[date.month - 1]}" if date else ""
        fields = {
            "path": terms(f"{words} {_CAMEL_CASE.sub(' ', words)}"),
            "title": terms(title),
            "opening": terms(day if is_short else f"{start[:_OPENING]} {day}"),
        }
        # A short document's passages are ranked with its title, which must not count twice.
        counted = fields["title"] if is_short and title in start else set()
        rest = {field: " ".join(found - counted) for field, found in fields.items()}
        writer.add(file=path, content=entry.text.key, **rest)

    def rank(
        self, terms: Mapping[str, float], n: int, contents: Collection[int] | None
    ) -> list[NameMatch]:
        """The `n` documents that are named best. A term counts once for a document.

        Each of `terms` comes with the share of all passages that have it.
        """
        clauses = [
            (Occur.Should, Query.disjunction_max_query(fields))
            for term, share in terms.items()
            if (fields := self._in_fields(term, share))
        ]
        if not clauses:
            return []
        query = Query.boolean_query(clauses)
        if contents is not None:
            allowed = Query.const_score_query(self._any_of("content", contents), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, allowed)])
        rows = ((score, self._searcher.doc(address)) for score, address in self._best(query, n))
        return [NameMatch(row["file"][0], row["content"][0], score) for score, row in rows]

    def _in_fields(self, term: str, share: float) -> list[Query]:
        queries = []
        for field, weight in _WEIGHTS.items():
            if holders := self._searcher.doc_freq(field, term):
                # People choose a path to tell documents apart, so even a common word counts there.
                chance = max(holders / len(self), 0 if field == "path" else _BY_CHANCE * share)
                if chance < 1:
                    found = Query.term_query(self.SCHEMA, field, term, "basic")
                    queries.append(Query.const_score_query(found, -weight * math.log(chance)))
        return queries
