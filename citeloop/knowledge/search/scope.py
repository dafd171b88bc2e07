"""The documents that one search may return."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot, Selection

_BROAD = 0.2
"""From this share of the documents on, asking an index for more beats sending it the filter."""


@dataclass(frozen=True)
class Scope:
    local: SearchSnapshot
    paths: Selection

    @property
    def filter(self) -> Selection | None:
        """None if it would leave nothing out."""
        return None if len(self.paths) == len(self.local.pack.slots) else self.paths

    def unfiltered_depths(self, depth: float) -> Iterator[int]:
        """How many hits to ask the whole index for, in turn, before it is sent the filter."""
        if (share := len(self.paths) / len(self.local.pack.slots)) >= _BROAD:
            yield math.ceil(depth / share)
            yield math.ceil(10 * depth / share)
