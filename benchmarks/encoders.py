"""Our int8 encoders against the same weights on torch. Needs the huggingface extra.

python -m benchmarks.encoders DATA_FOLDER
"""

import gzip
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import CrossEncoder

from citeloop.inference.encoders import (
    FALLBACK_EMBEDDER,
    RELEVANCE_MODEL,
    load_embedder,
    load_relevance,
)
from citeloop.inference.hub import fetch
from citeloop.settings import load_settings

PARAGRAPHS = 100
QUESTIONS = 30
ROUNDS = 3
PUBLISHED = "Xenova/all-MiniLM-L6-v2"


def main(data):
    settings = load_settings(embedding_model=FALLBACK_EMBEDDER)
    ours = load_embedder(settings)
    with gzip.open(data / "hotpotqa-train/corpus.jsonl.gz") as lines:
        corpus = {row["_id"]: row["text"] for row in map(json.loads, lines)}
    # The published repository states a longer window, so only texts that need no cut compare.
    fitting = [text for text in corpus.values() if ours.count_tokens([text])[0] <= ours.max_tokens]
    texts = fitting[:: len(fitting) // PARAGRAPHS][:PARAGRAPHS]
    print(f"{len(texts)} paragraphs, {sum(ours.count_tokens(texts)):,} tokens")
    embedders = {
        "torch": load_embedder(settings.replace(embedding_backend="huggingface")).embed_documents,
        "ours": ours.embed_documents,
        "published": load_embedder(settings.replace(embedding_model=PUBLISHED)).embed_documents,
        "published, batched": batched(ours),
    }
    for name, (vectors, exact, timing) in race(embedders, texts).items():
        cosines = (vectors * exact).sum(axis=1)
        print(f"{name:20}{timing}, cosine {cosines.mean():.4f} (least {cosines.min():.4f})")

    pairs = question_pairs(data, corpus)
    print(f"{len(pairs)} pairs")
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    reference = CrossEncoder(str(fetch(RELEVANCE_MODEL, files).folder))
    scorers = {
        "torch": partial(reference.predict, activation_fn=torch.nn.Identity()),
        "ours": load_relevance(settings).score,
    }
    for name, (logits, exact, timing) in race(scorers, pairs).items():
        errors = np.abs(logits - exact)
        print(f"{name:20}{timing}, logits off by {errors.mean():.2f} (most {errors.max():.2f})")
    print(f"load average {os.getloadavg()[0]:.1f}")


def race(contenders, inputs):
    """For each contender: its results, torch's, and its best times over interleaved rounds."""
    results, times = {}, {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            wall, cpu = time.perf_counter(), time.process_time()
            results[name] = np.asarray(run(inputs))
            times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    timing = "{:.2f} s, {:.2f} s of CPU"
    return {
        name: (results[name], results["torch"], timing.format(*np.min(times[name], axis=0)))
        for name in contenders
    }


def batched(embedder, token_budget=2048):
    """The usual way: batches sorted by length, with the runtime's threads sharing each one."""
    import onnxruntime  # Only now that loading our embedder has switched its telemetry off.

    graph = "onnx/model_quantized.onnx"
    session = onnxruntime.InferenceSession(fetch(PUBLISHED, [graph]).folder / graph)

    def embed(texts):
        ids = [embedder._encoder.tokenizer.encode(text).ids for text in texts]
        waiting = sorted(range(len(texts)), key=lambda index: -len(ids[index]))
        vectors = np.empty((len(texts), embedder.dimensions))
        while waiting:
            width = len(ids[waiting[0]])
            batch, waiting = waiting[: token_budget // width], waiting[token_budget // width :]
            padded = np.array([ids[index] + [0] * (width - len(ids[index])) for index in batch])
            mask = np.sign(padded)
            feed = {"input_ids": padded, "attention_mask": mask, "token_type_ids": 0 * mask}
            vectors[batch] = (session.run(None, feed)[0] * mask[..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return embed


def question_pairs(data, corpus):
    """Each question with its own first paragraph, and with the next question's."""
    lines = (data / "hotpotqa-train/questions.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines[: QUESTIONS + 1]]
    return [
        (rows[n]["question"], corpus[rows[n + shift]["supporting"][0]])
        for n in range(QUESTIONS)
        for shift in (0, 1)
    ]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
