"""Ranks passages by the cosine of their nearest chunk."""

import heapq
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache, partial
from operator import itemgetter

from citeloop.inference.encoders import Embedder
from citeloop.knowledge.search.local_index.passage_index import PassageRef
from citeloop.knowledge.search.local_index.passages import PassageText
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.search.ranking import Ranking
from citeloop.knowledge.search.scope import Scope
from citeloop.knowledge.store.vectors import Vector, VectorStore
from citeloop.languages import ENGLISH, language_of

Cosines = dict[PassageRef, float]

_FEW = 200
"""Up to here, fetching vectors beats a filtered walk of the whole graph."""
_LEAST_SPAN = 0.3
"""As a share of the way from the last cosine to 1, since some models keep all cosines high."""
_FOREIGN_SAMPLE = (
    "Die Mitarbeiter erhalten jährlich dreißig Urlaubstage. Сотрудники получают отпуск."
)


class VectorSearch:
    """For one query. During a rebuild the documents lie in two index versions, so in two stores."""

    def __init__(self, stores: Mapping[str, VectorStore], embedder: Embedder, query: str) -> None:
        self._stores, self.embedder = stores, embedder
        self._vector = cache(partial(embedder.embed_query, query))
        self._known: dict[int, float] = {}
        self._fetched: dict[int, Vector] = {}

    def best(self, scope: Scope, n: int, at_least: int) -> Cosines:
        """The passages of about `n` chunks."""
        found: Cosines = {}
        for index_id in self._stores:
            found |= self._best_in(index_id, scope, n, at_least)
        return dict(heapq.nlargest(n, found.items(), key=itemgetter(1)))

    def ranking(self, best: Cosines, named: Scope, n: int, at_least: int) -> Ranking:
        floor = min(best.values(), default=0)
        ranking = Ranking(best, floor, _LEAST_SPAN * (1 - floor))
        if named.paths and (within := self.best(named, n, at_least)):
            ranking.extend(named.paths, within, min(within.values()))
        return ranking

    def fetch(
        self, scope: Scope, passages: Mapping[PassageRef, PassageText], named: Collection[int] = ()
    ) -> None:
        """In one request, what `cosines` and `ranking` will need. It may run beside `best`."""
        for index_id in self._stores:
            keys = [
                key
                for hit, passage in passages.items()
                if scope.local.index_ids[hit.content] == index_id
                and not any(key in self._known or key in self._fetched for key in passage.vectors)
                for key in passage.vectors
            ]
            of_named = scope.local.vectors_of(named, index_id)
            self._fetch(index_id, keys + of_named if len(of_named) <= _FEW else keys)

    def cosines(self, scope: Scope, passages: Mapping[PassageRef, PassageText]) -> Cosines:
        """Also of passages that only keywords found, and of those that have no vector yet."""
        self.fetch(scope, passages)
        known = self._known | self._cosines_of(self._fetched)
        if missing := [p for p in passages.values() if known.keys().isdisjoint(p.vectors)]:
            vectors = self.embedder.embed_documents([passage.text for passage in missing])
            keys = (passage.vectors[0] for passage in missing)
            known.update(zip(keys, (vectors @ self._vector()).tolist(), strict=True))
        return {hit: max(known.get(key, -1) for key in p.vectors) for hit, p in passages.items()}

    def _best_in(self, index_id: str, scope: Scope, n: int, at_least: int) -> Cosines:
        """Chroma's answer also holds vectors that are filtered out, retired or not yet live."""
        store = self._stores[index_id]
        for asked in scope.unfiltered_depths(n):
            found = store.nearest(self._vector(), asked)
            chunks, passages = self._passages_of(found, scope)
            if len(found) < asked or (chunks >= 0.8 * n and len(passages) >= at_least):
                return passages
        keys = scope.local.vectors_of(scope.paths, index_id)
        if len(keys) > _FEW:
            found = store.nearest_among(self._vector(), n + at_least, keys)
        else:
            self._fetch(index_id, keys)
            found = self._cosines_of(keys)
        return self._passages_of(found, scope)[1]

    def _fetch(self, index_id: str, keys: Iterable[int]) -> None:
        self._fetched |= self._stores[index_id].get(list({*keys} - {*self._fetched}))

    def _cosines_of(self, keys: Iterable[int]) -> dict[int, float]:
        """Of those that were fetched."""
        fetched = self._fetched
        return {key: float(fetched[key] @ self._vector()) for key in keys if key in fetched}

    def _passages_of(self, found: dict[int, float], scope: Scope) -> tuple[int, Cosines]:
        """With how many chunks they have among `found`."""
        self._known |= found
        chunks, passages = 0, Cosines()
        for key, hit in scope.local.vectors.passages_with(found):
            if hit.content in scope.paths:
                chunks += 1
                passages[hit] = max(found[key], passages.get(hit, -1))
        return chunks, passages


def vector_weight(
    query: str,
    terms: Collection[str],
    local: SearchSnapshot,
    embedder: Embedder,
    is_multilingual: bool,
) -> float:
    """What meaning is worth beside keywords."""
    if is_multilingual:
        # Where the documents lack most of its words, a query is in another language than they.
        known = sum(local.passages.share_with(term) > 0 for term in terms)
        return 2.5 if 2 * known < len(terms) else 0.75
    language = language_of(query)
    if language not in local.languages:
        language = local.languages[0]
    return 0.15 if language != ENGLISH and _knows_only_english(embedder) else 1


@lru_cache(maxsize=8)
def _knows_only_english(embedder: Embedder) -> bool:
    """An English vocabulary spells other languages out in scraps, a letter or two a token."""
    return embedder.count_tokens([_FOREIGN_SAMPLE])[0] > 0.45 * len(_FOREIGN_SAMPLE)
