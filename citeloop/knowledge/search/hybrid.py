"""Hybrid search: the sum of scaled scores for a passage's meaning, its words and its document."""

import heapq
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from citeloop.knowledge.embedders import Embedders
from citeloop.knowledge.search.by_keyword import best_by_keyword, keyword_ranking
from citeloop.knowledge.search.by_name import named_documents
from citeloop.knowledge.search.by_vector import VectorSearch, vector_weight
from citeloop.knowledge.search.local_index.passage_index import PassageRef
from citeloop.knowledge.search.local_index.passages import PassageText
from citeloop.knowledge.search.local_index.terms import codes_in, query_terms, run_together
from citeloop.knowledge.search.scope import Scope
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot
from citeloop.schemas import Passage, SearchMode

Scores = dict[PassageRef, float]

DEPTH = 100
"""How many candidates each ranking gives."""

_NAME_WEIGHT = {"hybrid": 1.75, "keyword": 1.0, "vector": 0.0}
"""Nearly all that text can score: a name outweighs a better wording, but not a sole answer."""
_CODE_BONUS = 5.0
"""Puts a passage with the very identifier asked for above every passage without it."""
_SAME_PAGE = {"hybrid": 0.3, "keyword": 0.15, "vector": 0.0}
"""What a passage loses for each better one from its page, which already leads the reader there."""


class _Hit(NamedTuple):
    score: float
    path: str
    ref: PassageRef
    found: PassageText


class HybridSearch:
    """One query against one snapshot."""

    def __init__(
        self,
        store: KnowledgeStore,
        snapshot: CatalogueSnapshot,
        scope: Scope,
        embedders: Embedders,
        query: str,
    ) -> None:
        self._scope, self._local, self._query = scope, scope.local, query
        self._text = cache(scope.local.passages.text)
        self._embedders, name = embedders, embedders.main.name
        if snapshot.index_version:
            snapshot.index_version.require_embedder(name)
        # During a rebuild the documents lie in two versions, one perhaps of another embedder.
        self._stores = {
            version.id: store.vectors(version.id)
            for version in snapshot.header.index_versions
            if version.embedder == name and version.id in scope.local.index_ids_in_use
        }

    def passages(self, mode: SearchMode, k: int) -> list[Passage]:
        if not self._scope.paths:
            return []
        are_foreign = self._local.is_mostly_foreign(self._scope.paths)
        embedder = self._embedders.for_question(self._query, documents_are_foreign=are_foreign)
        by_vector, depth = VectorSearch(self._stores, embedder, self._query), max(DEPTH, k)
        if mode == "vector":
            best = self._best(by_vector.best(self._scope, depth, k), {}, k, mode)
        elif mode == "keyword":
            best = self._best_by_words(by_vector, None, k, depth)
        else:
            # The model and Chroma work on meaning while this thread works on words.
            with ThreadPoolExecutor(1) as beside:
                nearest = beside.submit(by_vector.best, self._scope, depth, k)
                best = self._best_by_words(by_vector, nearest, k, depth)
        cosines = by_vector.cosines(self._scope, {hit.ref: hit.found for hit in best})
        return [self._passage(hit, cosines[hit.ref]) for hit in best]

    def _best_by_words(
        self, by_vector: VectorSearch, nearest: Future[Scores] | None, k: int, depth: int
    ) -> list[_Hit]:
        """With the `nearest` by meaning, unless the search is by keyword alone.

        The documents that are named are also searched alone: they may have none of the best.
        """
        scope, local = self._scope, self._local
        terms = query_terms(self._query, local.languages)
        named = named_documents(scope, {*terms, *run_together(self._query, local.languages)})
        by_keyword = keyword_ranking(scope, named.singled_out, terms, depth)
        # A document may be asked for by words that stand in its name alone.
        firsts = filter(None, map(local.passages.first_of, named.singled_out.paths))
        scores = {hit: by_keyword.scaled(hit) for hit in {*by_keyword.raw, *firsts}}
        self._favour_codes(scores)
        best = self._best(scores, named.scores, k, "hybrid" if nearest else "keyword")
        if not nearest:
            return best
        by_vector.fetch(scope, {hit.ref: hit.found for hit in best}, named.singled_out.paths)
        by_meaning = by_vector.ranking(nearest.result(), named.singled_out, depth, k)
        is_multilingual = by_vector.embedder is not self._embedders.main
        weight = vector_weight(self._query, terms, local, by_vector.embedder, is_multilingual)
        for hit in scores.keys() | by_meaning.raw.keys():
            words, meaning = scores.get(hit, by_keyword.scaled(hit)), by_meaning.scaled(hit)
            # A passage must not lose for lack of a vector yet, or for being in another language.
            if hit.content in local.files.unembedded_contents and hit in by_keyword.raw:
                meaning = by_keyword.scaled(hit)
            elif local.pack.slots[hit.content].is_multilingual and not is_multilingual:
                words = max(words, meaning)
            scores[hit] = words + weight * meaning
        return self._best(scores, named.scores, k, "hybrid")

    def _favour_codes(self, scores: Scores) -> None:
        """A code that very many passages hold identifies none of them."""
        for code in dict.fromkeys(codes_in(self._query)):
            holders = best_by_keyword(self._scope, {code: 1}, DEPTH)
            for hit in holders if len(holders) < DEPTH else ():
                scores[hit] = scores.get(hit, 0) + _CODE_BONUS

    def _best(
        self, scores: Scores, by_name: dict[str, float], k: int, mode: SearchMode
    ) -> list[_Hit]:
        """A named document whose text hardly matches may be named by chance. It gets one place."""
        weight, by_text = _NAME_WEIGHT[mode], sorted(scores, key=scores.__getitem__)
        leading = {hit.content: hit for hit in by_text}
        doubtful = scores[by_text[-1]] - weight / 2 if by_text else 0

        def bonus(hit: PassageRef, path: str) -> float:
            first = leading[hit.content]
            return weight * by_name.get(path, 0) if hit == first or scores[first] > doubtful else 0

        ranked = sorted(
            (-score - bonus(hit, path), path, hit)
            for hit, score in scores.items()
            for path in self._scope.paths[hit.content]
        )
        hits = (_Hit(-negated, path, hit, self._text(hit)) for negated, path, hit in ranked)
        return _spread_over_pages(hits, k, _SAME_PAGE[mode])

    def _passage(self, hit: _Hit, cosine: float) -> Passage:
        entry, found = self._local.files.entries[hit.path], hit.found
        assert entry.text is not None
        return Passage(
            path=hit.path,
            version=entry.text.version,
            text=found.text,
            score=hit.score,
            similarity=max(-1.0, min(1.0, cosine)),
            start=found.start,
            end=found.start + len(found.text),
            page=found.page,
            heading=found.heading,
            landmarks=found.landmarks,
            title=entry.text.title,
            date=entry.date,
        )


def _spread_over_pages(hits: Iterator[_Hit], k: int, penalty: float) -> list[_Hit]:
    """The `k` best after the penalty. Only as many of `hits` are read as can be among them."""
    best: list[_Hit] = []
    earlier: Counter[tuple[str, int | None]] = Counter()
    for hit in hits:
        if len(best) >= k and heapq.nlargest(k, (kept.score for kept in best))[-1] >= hit.score:
            break
        page = hit.path, hit.found.page
        best.append(hit._replace(score=hit.score - penalty * earlier[page]))
        earlier[page] += hit.found.page is not None
    return sorted(best, key=lambda hit: -hit.score)[:k]
