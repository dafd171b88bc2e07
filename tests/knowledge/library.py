"""A folder with its knowledge base, as the tests handle them."""

import secrets
from functools import cached_property

import numpy as np

from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.sync import SyncObserver, merge_results, sync_folder
from citeloop.schemas import IndexRequest, Owner
from tests.readers.files import pdf_file, show


class Library:
    def __init__(self, settings):
        self.settings = settings
        self.folder = settings.data
        self.base = KnowledgeBase(settings)
        self.knowledge = self.base.view(Owner())

    @cached_property
    def store(self):
        return KnowledgeStore(self.settings)

    def write(self, files):
        for path, content in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def sync(self, files=None, **options):
        return sync_folder(self.write(files or {}).settings, **options)

    def with_settings(self, **changes):
        return Library(self.settings.replace(**changes))

    def found(self, query, **options):
        return [passage.path for passage in self.knowledge.search(query, **options).results]

    def matched(self, pattern, **options):
        return [match.path for match in self.knowledge.grep(pattern, **options).matches]

    def states(self):
        return {item.path: item.state for item in self.knowledge.documents(limit=10_000).items}

    def rows(self, kind):
        """How many rows Chroma holds in the collections of one kind."""
        return sum(collection.count() for collection in self.collections(kind))

    def collections(self, kind):
        chroma, prefix = self.store.chroma, f"{self.settings.knowledge_base}.{kind}"
        return [chroma.open(c.name) for c in chroma.list_collections() if c.name.startswith(prefix)]

    def assert_equals_a_fresh_index(self):
        """The same documents, chunks, offsets and vectors, and the same answers from each tool."""
        fresh = self.with_settings(knowledge_base=f"fresh-{secrets.token_hex(6)}")
        fresh.sync()
        (mine, my_vectors), (theirs, their_vectors) = self._dump(), fresh._dump()
        assert mine == theirs
        assert all(np.dot(a, b) >= 0.98 for a, b in zip(my_vectors, their_vectors, strict=True))

    def _dump(self):
        knowledge, store = self.knowledge, self.store
        documents = knowledge.documents(limit=10_000).items
        dump = {"catalogue": [item.model_dump(exclude={"indexed_at"}) for item in documents]}
        vectors = []
        for path, text in sorted(store.catalogue.latest().files.texts.items()):
            [(_, content)] = store.contents(text.index_id, [text.key])
            stored = store.vectors(text.index_id).get(list({c.vector for c in content.chunks}))
            vectors += [stored[chunk.vector] for chunk in content.chunks]
            dump[path] = knowledge.read(path, length=10**6), [c[:4] for c in content.chunks]
        dump["lines"] = knowledge.grep(".+", limit=10_000).matches
        passages = knowledge.search("the", k=100, mode="keyword").results
        if len(passages) < 100:
            dump["passages"] = sorted((p.path, p.start, p.text, p.version) for p in passages)
        return dump, vectors


def plan(indexer, **request):
    return indexer.plan(IndexRequest(**request), secrets.token_hex(8))


def run(indexer, batch, observer=None):
    """Read a batch, and embed its files."""
    observer = observer or SyncObserver()
    result = merge_results([indexer.read(batch, observer)])
    for part in indexer.slices(IndexRequest(paths=[file.path for file in batch.files])):
        result.chunks_embedded += indexer.embed(part, observer)
    return result


def pdf(pages):
    """A PDF with one line of text on each page. An empty string gives a blank page."""
    return pdf_file(*(text and show(text) for text in pages))
