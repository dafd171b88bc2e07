"""Our embedder as a LlamaIndex embedding. Importing this module imports LlamaIndex."""

import asyncio

from llama_index.core.base.embeddings.base import BaseEmbedding, Embedding
from pydantic import PrivateAttr

from citeloop.knowledge.encoders.embedder import Embedder

BATCH_SIZE = 256


def as_llama_embedding(embedder: Embedder) -> BaseEmbedding:
    embedding = _LlamaEmbedding(model_name=embedder.name, embed_batch_size=BATCH_SIZE)
    embedding._embedder = embedder
    return embedding


class _LlamaEmbedding(BaseEmbedding):
    _embedder: Embedder = PrivateAttr()

    def _get_query_embedding(self, query: str) -> Embedding:
        vector: Embedding = self._embedder.embed_query(query).tolist()
        return vector

    def _get_text_embedding(self, text: str) -> Embedding:
        return self._get_text_embeddings([text])[0]

    def _get_text_embeddings(self, texts: list[str]) -> list[Embedding]:
        vectors: list[Embedding] = self._embedder.embed_documents(texts).tolist()
        return vectors

    async def _aget_query_embedding(self, query: str) -> Embedding:
        return await asyncio.to_thread(self._get_query_embedding, query)

    async def _aget_text_embedding(self, text: str) -> Embedding:
        return await asyncio.to_thread(self._get_text_embedding, text)
