"""The hybrid search as a LlamaIndex retriever, for query engines.

The API and the MCP server ask Chroma directly instead, and so never import LlamaIndex.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

from chromadb.api.models.Collection import Collection
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.vector_stores.types import VectorStoreQuery, VectorStoreQueryResult
from llama_index.vector_stores.chroma import ChromaVectorStore

from citeloop.knowledge.store.vectors import Vector, query_chroma
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import Passage


class CosineChromaStore(ChromaVectorStore):
    """Gives ids with their cosines. The stock class gives `exp(-distance)`, and needs row text."""

    def _query(
        self, query_embeddings: list[float], n_results: int, where: dict[str, Any], **kwargs: Any
    ) -> VectorStoreQueryResult:
        cosines = query_chroma(self.client, query_embeddings, n_results, kwargs["ids"])
        return VectorStoreQueryResult(ids=list(cosines), similarities=list(cosines.values()))


class _HybridRetriever(BaseRetriever):
    def __init__(self, knowledge: KnowledgeView, paths: Sequence[str] | None, k: int) -> None:
        super().__init__()
        self._knowledge, self._paths, self._k = knowledge, paths, k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = self._knowledge.search(
            query_bundle.query_str, self._k, paths=self._paths, query_vectors=_query_store
        )
        return [_as_node(passage) for passage in found.results]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def retriever(
    knowledge: KnowledgeView, paths: Sequence[str] | None = None, k: int = 5
) -> BaseRetriever:
    """Nodes come best first, and their score is the cosine similarity."""
    return _HybridRetriever(knowledge, paths, k)


def passage_of(node: NodeWithScore) -> Passage:
    return Passage(text=node.text, **node.metadata)


def _as_node(passage: Passage) -> NodeWithScore:
    place = passage.model_dump(exclude={"text"})
    # LlamaIndex takes nodes with equal text and metadata for one, so the path must be there.
    node = TextNode(text=passage.text, metadata=place, excluded_llm_metadata_keys=list(place))
    return NodeWithScore(node=node, score=passage.similarity)


def _query_store(
    collection: Collection, vector: Vector | list[float], n: int, ids: list[str] | None
) -> dict[str, float]:
    query = VectorStoreQuery(query_embedding=list(map(float, vector)), similarity_top_k=n)
    found = CosineChromaStore.from_collection(collection).query(query, ids=ids)
    return dict(zip(found.ids or [], found.similarities or [], strict=True))
