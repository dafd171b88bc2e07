"""The scores of one way of ranking, on a scale on which they can be added to another's."""

import math
from collections.abc import Collection, Mapping

from citeloop.knowledge.search.local_index.passage_index import PassageRef

_DEEPEST = 0.5


class Ranking:
    """The best passage of all has 1, and the last that was looked at has 0.

    A named document's passages are known further down than that, and go down to `-_DEEPEST`.
    """

    def __init__(self, best: Mapping[PassageRef, float], floor: float, least_span: float) -> None:
        """With `least_span`, trifles do not decide between passages that are all much alike."""
        self.raw = dict(best)
        self._floor = self._named_floor = floor
        self._span = max(max(best.values(), default=floor) - floor, least_span) or 1
        self._named: Collection[int] = ()

    def extend(
        self, named: Collection[int], best: Mapping[PassageRef, float], floor: float
    ) -> None:
        self.raw |= best
        self._named, self._named_floor = named, min(floor, self._floor)

    def scaled(self, hit: PassageRef) -> float:
        unknown = self._named_floor if hit.content in self._named else self._floor
        scaled = (self.raw.get(hit, unknown) - self._floor) / self._span
        return scaled if scaled >= 0 else _DEEPEST * math.tanh(scaled / _DEEPEST)
