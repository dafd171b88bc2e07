"""Which documents a query names, as "the Acme lease" and "the 2023 budget" do."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from citeloop.knowledge.search.scope import Scope

_CANDIDATES = 100
_MOST_SINGLED_OUT = 5
_CLOSE = 0.75
"""With this share of the best evidence, a document is named about as well as the best."""


@dataclass(frozen=True)
class NamedDocuments:
    scores: dict[str, float]
    """From 0 to 1, by path."""
    singled_out: Scope
    """The few that are named much better than all others, if there are such."""


def named_documents(scope: Scope, terms: Iterable[str]) -> NamedDocuments:
    local = scope.local
    shares = {term: local.passages.share_with(term) for term in terms}
    unfiltered = next(scope.unfiltered_depths(_CANDIDATES), None)
    found = local.names.rank(shares, unfiltered or _CANDIDATES, None if unfiltered else scope.paths)
    matches = [match for match in found if match.path in scope.paths.get(match.content, ())]
    best = max((match.evidence for match in matches), default=0)
    # As much as a word that one document alone has in its name.
    certain = math.log(len(local.names))
    close = [match for match in matches if match.evidence >= _CLOSE * best]
    is_clear = best >= certain / 2 and len(close) <= _MOST_SINGLED_OUT
    return NamedDocuments(
        # Squared, so that a word shared by chance counts for little.
        {match.path: (match.evidence / max(best, certain)) ** 2 for match in matches},
        Scope(local, {match.content: [match.path] for match in close if is_clear}),
    )
