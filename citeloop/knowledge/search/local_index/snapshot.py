"""One generation of the index, as a search sees it from start to end."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from citeloop.knowledge.search.local_index.name_index import NameIndex
from citeloop.knowledge.search.local_index.passage_index import PassageIndex, VectorIndex
from citeloop.knowledge.search.local_index.text_pack import TextPack
from citeloop.knowledge.store.records import CatalogueSnapshot, FileTable
from citeloop.schemas import Date, IndexState

Selection = dict[int, list[str]]
"""The paths that have each content. Copies of a file share one."""


@dataclass
class SearchSnapshot:
    """It never changes. What it caches must follow from the texts alone: `reused_for` keeps it."""

    files: FileTable
    passages: PassageIndex
    vectors: VectorIndex
    names: NameIndex
    pack: TextPack

    def reused_for(self, files: FileTable) -> "SearchSnapshot | None":
        """For a catalogue with the same texts, as after each embedded slice of a long sync."""
        if self.lost or not files.has_texts_of(self.files):
            return None
        reused = copy.copy(self)
        reused.files = files
        return reused

    def select(
        self, paths: Sequence[str] | None, after: Date | None = None, before: Date | None = None
    ) -> Selection:
        if after or before:
            dated = (
                (path, self.files.entries[path].date) for path in self.files.paths.select(paths)
            )
            first, end = after or Date.min, before or Date.max
            return self._contents_of(path for path, date in dated if date and first <= date < end)
        return (
            self._everything if paths is None else self._contents_of(self.files.paths.select(paths))
        )

    def vectors_of(self, contents: Iterable[int], index_id: str) -> list[int]:
        """The keys of those contents' vectors that lie in this index version."""
        there = [content for content in contents if self.index_ids[content] == index_id]
        return self.vectors.vectors_of(there) if there else []

    def is_mostly_foreign(self, selection: Selection) -> bool:
        """Whether the multilingual model embedded most of their text."""
        if selection is self._everything:
            return self._is_mostly_foreign
        return self._weigh(selection)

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
        return self._contents_of(self.files.paths.select(None))

    @cached_property
    def _is_mostly_foreign(self) -> bool:
        return self._weigh(self._everything)

    def _weigh(self, selection: Selection) -> bool:
        slots = map(self.pack.slots.__getitem__, selection)
        return sum((s.text_end - s.start) * (1 if s.is_multilingual else -1) for s in slots) > 0

    def _contents_of(self, paths: Iterable[str]) -> Selection:
        selection: Selection = {}
        for path in paths:
            if (text := self.files.texts.get(path)) and text.key in self.pack.slots:
                selection.setdefault(text.key, []).append(path)
        return selection
