"""The baseline of benchmarks.indexing: LlamaIndex's own parts, at their defaults.

Two settings differ, so that it embeds the same text as Citeloop. Its splitter's default of 1,024
tokens would let the model cut long paragraphs off, and it would embed each file's path too.
"""

import json
import re
import sys
import time

import chromadb
from llama_index.core import SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.core.node_parser import SentenceSplitter
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.chroma import ChromaVectorStore
from transformers import AutoTokenizer


def main(folder, chroma_url, model):
    embedding = HuggingFaceEmbedding(model)
    tokenize = AutoTokenizer.from_pretrained(model).tokenize
    # Its own sentence cutter needs nltk, which refuses the hard links of a uv install.
    sentences = re.compile(r"(?<=[.!?] )(?=\S)").split
    splitter = SentenceSplitter(
        chunk_size=254, chunk_overlap=0, tokenizer=tokenize, chunking_tokenizer_fn=sentences
    )
    collection = chromadb.HttpClient(chroma_url).create_collection("textbook")
    storage = StorageContext.from_defaults(vector_store=ChromaVectorStore(collection))
    embedding.get_text_embedding_batch(splitter.split_text("Start-up is left out. " * 200))

    started, cpu = time.perf_counter(), time.process_time()
    documents = SimpleDirectoryReader(folder, recursive=True).load_data()
    for document in documents:
        document.excluded_embed_metadata_keys = list(document.metadata)
        document.excluded_llm_metadata_keys = list(document.metadata)
    VectorStoreIndex.from_documents(
        documents, storage_context=storage, embed_model=embedding, transformations=[splitter]
    )
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu

    chunks = collection.get(include=["documents"])["documents"]
    tokens = sum(len(tokenize(chunk)) for chunk in chunks)
    print(json.dumps({"seconds": seconds, "cpu": cpu, "chunks": len(chunks), "tokens": tokens}))


if __name__ == "__main__":
    main(*sys.argv[1:])
