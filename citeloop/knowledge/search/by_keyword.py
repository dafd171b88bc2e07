"""Ranks passages by BM25."""

from collections.abc import Mapping

from citeloop.knowledge.search.local_index.passage_index import PassageRef
from citeloop.knowledge.search.ranking import Ranking
from citeloop.knowledge.search.scope import Scope

_LEAST_SPAN = 0.3
"""As a share of the best score."""


def keyword_ranking(scope: Scope, named: Scope, terms: Mapping[str, float], n: int) -> Ranking:
    def floor(found: Mapping[PassageRef, float]) -> float:
        """A short list holds every passage that matches at all, so the next one scores nothing."""
        return min(found.values()) if len(found) == n else 0

    best = best_by_keyword(scope, terms, n)
    ranking = Ranking(best, floor(best), _LEAST_SPAN * max(best.values(), default=0))
    if named.paths and len(best) == n:
        within = best_by_keyword(named, terms, n)
        ranking.extend(named.paths, within, floor(within))
    return ranking


def best_by_keyword(scope: Scope, terms: Mapping[str, float], n: int) -> dict[PassageRef, float]:
    index = scope.local.passages
    for asked in scope.unfiltered_depths(1.2 * n) if scope.filter else ():
        found = index.rank(terms, asked, None)
        kept = [item for item in found.items() if item[0].content in scope.paths]
        if len(found) < asked or len(kept) >= n:
            return dict(kept[:n])
    return index.rank(terms, n, scope.filter)
