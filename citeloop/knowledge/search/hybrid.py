"""Hybrid search: the sum of min-max-scaled vector and BM25 scores."""

import heapq
import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from citeloop.inference.encoders import Embedder
from citeloop.knowledge.search.local_index.chunk_index import ChunkRef
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.search.local_index.terms import codes_in, query_terms
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot
from citeloop.knowledge.store.vectors import Vector
from citeloop.languages import ENGLISH, language_of
from citeloop.schemas import Passage, SearchMode

Scores = dict[ChunkRef, float]

DEPTH = 100
"""How many candidates each of the two rankings gives."""

_FOREIGN_VECTOR_WEIGHT = 0.15
"""What an English embedder's opinion is worth in another language."""
_CODE_BONUS = 2.0
"""Puts a chunk with the very identifier asked for above every chunk without it."""
_NEARBY = 2000
"""Chunks that start within this many characters, about one chunk's length, are neighbours."""
_BROAD_FILTER = 0.2
"""From this share of the documents on, asking an index for more beats sending it the filter."""
_FOREIGN_SAMPLE = (
    "Die Mitarbeiter erhalten jährlich dreißig Urlaubstage. Сотрудники получают отпуск."
)


class HybridSearch:
    """One query against one snapshot."""

    def __init__(
        self,
        store: KnowledgeStore,
        snapshot: CatalogueSnapshot,
        local: SearchSnapshot,
        embedder: Embedder,
        query: str,
        paths: Sequence[str] | None,
    ) -> None:
        self._store, self._local, self._embedder, self._query = store, local, embedder, query
        self._selection = local.select(paths)
        self._filter = None if len(self._selection) == len(local.pack.slots) else self._selection
        self._share = len(self._selection) / max(len(local.pack.slots), 1)
        self._cosines: dict[int, float] = {}
        self._k = 0
        if snapshot.index_version:
            snapshot.index_version.require_embedder(embedder.name)
        # During a rebuild the documents lie in two versions, one perhaps of another embedder.
        self._index_ids = [
            version.id
            for version in snapshot.header.index_versions
            if version.embedder == embedder.name and version.id in local.index_ids_in_use
        ]

    def passages(self, mode: SearchMode, k: int) -> list[Passage]:
        if not self._selection:
            return []
        self._k = k
        rank = {"hybrid": self._by_both, "vector": self._by_vector, "keyword": self._by_keyword}
        scores = rank[mode](max(DEPTH, k))
        best = heapq.nsmallest(
            k,
            (
                (-score, path, hit)
                for hit, score in scores.items()
                for path in self._selection[hit.content][:k]
            ),
        )
        self._fetch_cosines(hit for _, _, hit in best)
        return [self._passage(hit, path, -score) for score, path, hit in best]

    @cached_property
    def _vector(self) -> Vector:
        return self._embedder.embed_query(self._query)

    def _by_both(self, depth: int) -> Scores:
        by_vector, by_keyword = self._by_vector(depth), self._by_bm25(depth)
        vector_part = _scaled(by_vector, min(by_vector.values(), default=0), self._vector_weight())
        # A short list holds every chunk that matches at all, so the next one scores nothing.
        floor = min(by_keyword.values()) if len(by_keyword) == depth else 0
        return self._favour_codes(fuse(vector_part, _scaled(by_keyword, floor, 1)), _CODE_BONUS)

    def _by_keyword(self, depth: int) -> Scores:
        scores = self._by_bm25(depth)
        return self._favour_codes(scores, max(scores.values(), default=0))

    def _by_bm25(self, depth: int) -> Scores:
        return self._best_for(query_terms(self._query, self._local.languages), depth)

    def _best_for(self, terms: Sequence[str], depth: int) -> Scores:
        if self._filter is not None and self._share >= _BROAD_FILTER:
            for asked in (
                math.ceil(1.2 * depth / self._share),
                math.ceil(10 * depth / self._share),
            ):
                found = self._local.chunks.rank(terms, asked, None)
                kept = [item for item in found.items() if item[0].content in self._filter]
                if len(found) < asked or len(kept) >= depth:
                    return dict(kept[:depth])
        return self._local.chunks.rank(terms, depth, self._filter)

    def _favour_codes(self, scores: Scores, bonus: float) -> Scores:
        """A code that very many chunks hold identifies none of them."""
        for code in dict.fromkeys(codes_in(self._query)):
            holders = self._best_for([code], DEPTH)
            for hit in holders if len(holders) < DEPTH else ():
                scores[hit] = scores.get(hit, 0) + bonus
        return scores

    def _vector_weight(self) -> float:
        language = language_of(self._query)
        if language not in self._local.languages:
            language = self._local.languages[0]
        foreign = language != ENGLISH and _knows_only_english(self._embedder)
        return _FOREIGN_VECTOR_WEIGHT if foreign else 1

    def _by_vector(self, depth: int) -> Scores:
        scores: Scores = {}
        for index_id in self._index_ids:
            scores |= self._nearest_in(index_id, depth)
        return dict(heapq.nlargest(depth, scores.items(), key=lambda item: item[1]))

    def _nearest_in(self, index_id: str, depth: int) -> Scores:
        """Chroma's answer also holds vectors that are filtered out, retired or not yet live."""
        vectors = self._store.vectors(index_id)
        if (share := self._share) >= _BROAD_FILTER:
            for asked in (math.ceil(depth / share), math.ceil(10 * depth / share)):
                found = vectors.nearest(self._vector, asked)
                scores = self._chunks_of(found)
                if len(found) < asked or len(scores) >= max(0.8 * depth, self._k):
                    return scores
        contents = [key for key in self._selection if self._local.index_ids[key] == index_id]
        keys = self._local.chunks.vectors_of(contents)
        return self._chunks_of(vectors.nearest_among(self._vector, depth, keys))

    def _chunks_of(self, cosines: dict[int, float]) -> Scores:
        self._cosines |= cosines
        hits = self._local.chunks.with_vectors(cosines)
        return {hit: cosines[hit.vector] for hit in hits if hit.content in self._selection}

    def _fetch_cosines(self, hits: Iterable[ChunkRef]) -> None:
        """Find the cosine of the hits that only keywords found."""
        unknown = [hit for hit in hits if hit.vector not in self._cosines]
        for index_id in self._index_ids:
            keys = {hit.vector for hit in unknown if self._local.index_ids[hit.content] == index_id}
            self._cosines |= self._store.vectors(index_id).similarities(self._vector, list(keys))
        if unembedded := [hit for hit in unknown if hit.vector not in self._cosines]:
            texts = [self._local.chunks.text(hit).text for hit in unembedded]
            cosines = (self._embedder.embed_documents(texts) @ self._vector).tolist()
            self._cosines.update(zip((hit.vector for hit in unembedded), cosines, strict=True))

    def _passage(self, hit: ChunkRef, path: str, score: float) -> Passage:
        text, page, heading = self._local.chunks.text(hit)
        return Passage(
            path=path,
            version=self._local.files.texts[path].version,
            text=text,
            score=score,
            similarity=max(-1.0, min(1.0, self._cosines[hit.vector])),
            start=hit.start,
            end=hit.start + len(text),
            page=page,
            heading=heading,
        )


def fuse(*parts: Scores) -> Scores:
    """Add the parts up. The best chunk of a place also gets half of what a neighbour has more.

    A cut can leave the words of a query in one chunk and its sense in the next. Only the best
    chunk borrows, or one good place would fill the results with its neighbours.
    """
    sums = {hit: sum(part.get(hit, 0) for part in parts) for hit in set().union(*parts)}
    by_content: dict[int, list[ChunkRef]] = {}
    for hit in sums:
        by_content.setdefault(hit.content, []).append(hit)
    fused = dict(sums)
    for hits in (hits for hits in by_content.values() if len(hits) > 1):
        for hit in hits:
            place = [other for other in hits if abs(other.start - hit.start) <= _NEARBY]
            if all(sums[other] <= sums[hit] for other in place):
                pooled = sum(max(part.get(other, 0) for other in place) for part in parts)
                fused[hit] = (sums[hit] + pooled) / 2
    return fused


def _scaled(scores: Scores, floor: float, weight: float) -> Scores:
    span = max(scores.values(), default=0) - floor
    return {hit: weight * ((score - floor) / span if span else 1) for hit, score in scores.items()}


@lru_cache(maxsize=8)
def _knows_only_english(embedder: Embedder) -> bool:
    """An English vocabulary spells other languages out in scraps, a letter or two a token."""
    return embedder.count_tokens([_FOREIGN_SAMPLE])[0] > 0.45 * len(_FOREIGN_SAMPLE)
