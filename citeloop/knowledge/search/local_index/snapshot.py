"""One generation of the index, as a search sees it from start to end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from citeloop.knowledge.search.local_index.chunk_index import ChunkIndex
from citeloop.knowledge.search.local_index.text_pack import TextPack
from citeloop.knowledge.store.records import CatalogueSnapshot, FileTable
from citeloop.schemas import IndexState

Selection = dict[int, list[str]]
"""The paths that have each content. Copies of a file share one."""


@dataclass(frozen=True)
class SearchSnapshot:
    files: FileTable
    chunks: ChunkIndex
    pack: TextPack

    def select(self, paths: Sequence[str] | None) -> Selection:
        return self._everything if paths is None else self._select(paths)

    def state_of(self, snapshot: CatalogueSnapshot) -> IndexState:
        """A document whose text Chroma has lost cannot be searched, whatever its entry says."""
        state = snapshot.state
        state.ready -= self.lost
        state.skipped += self.lost
        return state

    @cached_property
    def lost(self) -> int:
        return sum(text.key not in self.pack.slots for text in self.files.texts.values())

    @cached_property
    def index_ids(self) -> dict[int, str]:
        """The index version of each content."""
        return {text.key: text.index_id for text in self.files.texts.values()}

    @cached_property
    def index_ids_in_use(self) -> frozenset[str]:
        return frozenset(self.index_ids.values())

    @cached_property
    def languages(self) -> list[str]:
        """Those of the documents, the commonest first."""
        counts = Counter(slot.language for slot in self.pack.slots.values())
        return [language for language, _ in counts.most_common()]

    @cached_property
    def _everything(self) -> Selection:
        return self._select(None)

    def _select(self, paths: Sequence[str] | None) -> Selection:
        selection: Selection = {}
        for path in self.files.paths.select(paths):
            if (text := self.files.texts.get(path)) and text.key in self.pack.slots:
                selection.setdefault(text.key, []).append(path)
        return selection
