"""The files of a host's search index, and how they are made to match a catalogue.

The manifest is absent while it and the keyword indexes could disagree, so a process that dies
there leaves a folder that the next one throws away.
"""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from citeloop.knowledge.search.local_index import text_pack
from citeloop.knowledge.search.local_index.name_index import SHORT, NameIndex
from citeloop.knowledge.search.local_index.passage_index import PassageIndex, VectorIndex
from citeloop.knowledge.search.local_index.passages import passages_of
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.search.local_index.tantivy_index import IndexWriter
from citeloop.knowledge.search.local_index.text_pack import TextPack, TextSlot
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import FileTable
from citeloop.languages import ENGLISH, language_of
from citeloop.schemas import Date

MANIFEST = "contents.json"

_Names = dict[str, tuple[int, Date | None]]
"""For each path, what its row of the name index was made from."""


class _Manifest(BaseModel):
    pack: str = Field(default_factory=lambda: f"{secrets.token_hex(4)}.texts")
    slots: dict[int, TextSlot] = {}
    names: _Names = {}


class IndexFolder:
    """The caller holds the folder's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._manifest_file = path / MANIFEST
        if self._manifest_file.exists():
            self._manifest = _Manifest.model_validate_json(self._manifest_file.read_bytes())
            self._pack()  # Raises if it was cut short, which appending would hide.
        else:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(exist_ok=True)
            self._manifest = _Manifest()

    def update(self, files: FileTable, store: KnowledgeStore) -> SearchSnapshot:
        names = {path: (text.key, files.entries[path].date) for path, text in files.texts.items()}
        if names != self._manifest.names or not self._manifest_file.exists():
            self._write(files, names, store)
        indexes = PassageIndex(self._path), VectorIndex(self._path), NameIndex(self._path)
        return SearchSnapshot(files, *indexes, self._pack())

    def _write(self, files: FileTable, names: _Names, store: KnowledgeStore) -> None:
        wanted = {text.key: text.index_id for text in files.texts.values()}
        with contextlib.ExitStack() as stack:
            writers = passages, vectors, name_rows = [
                stack.enter_context(contextlib.closing(index.writer(self._path)))
                for index in (PassageIndex, VectorIndex, NameIndex)
            ]
            if gone := self._manifest.slots.keys() - wanted.keys():
                passages.remove("content", gone)
                vectors.remove("content", gone)
                self._drop_texts(gone)
            self._fetch(passages, vectors, wanted, store)
            self._rename(name_rows, files, names)
            self._manifest_file.unlink(missing_ok=True)
            for writer in writers:
                writer.commit()
            self._save()

    def _pack(self) -> TextPack:
        return TextPack(self._path / self._manifest.pack, self._manifest.slots)

    def _drop_texts(self, gone: set[int]) -> None:
        slots = self._manifest.slots
        for key in gone:
            del slots[key]
        live = sum(slot.end - slot.start for slot in slots.values())
        if (self._path / self._manifest.pack).stat().st_size > 1.25 * live:
            old, self._manifest = self._pack(), _Manifest(names=self._manifest.names)
            with (self._path / self._manifest.pack).open("wb") as file:
                self._manifest.slots = old.copy_to(file)

    def _fetch(
        self,
        passages: IndexWriter,
        vectors: IndexWriter,
        wanted: Mapping[int, str],
        store: KnowledgeStore,
    ) -> None:
        missing: dict[str, list[int]] = {}
        for key, index_id in wanted.items():
            if key not in self._manifest.slots:
                missing.setdefault(index_id, []).append(key)
        with (self._path / self._manifest.pack).open("ab") as file:
            for index_id, keys in missing.items():
                for key, content in store.contents(index_id, keys):
                    language = language_of(content.text) or ENGLISH
                    self._manifest.slots[key] = text_pack.append(file, content, language)
                    for passage in passages_of(content):
                        PassageIndex.add(passages, key, passage, language)
                        VectorIndex.add(vectors, key, passage)
            file.flush()
            os.fsync(file.fileno())

    def _rename(self, writer: IndexWriter, files: FileTable, names: _Names) -> None:
        """A text that Chroma has lost gets no name, and so is asked for again next time."""
        pack, known = self._pack(), self._manifest.names
        names = {path: name for path, name in names.items() if name[0] in pack.slots}
        writer.remove("file", [path for path, name in known.items() if names.get(path) != name])
        for path, (key, _) in names.items() - known.items():
            start, language = pack.opening(key, SHORT), pack.slots[key].language
            NameIndex.add(writer, path, files.entries[path], start, language)
        self._manifest.names = names

    def _save(self) -> None:
        draft = self._manifest_file.with_suffix(".new")
        draft.write_text(self._manifest.model_dump_json())
        draft.replace(self._manifest_file)
        for pack in self._path.glob("*.texts"):
            if pack.name != self._manifest.pack:
                pack.unlink()
