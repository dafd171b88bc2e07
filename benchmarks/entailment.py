"""What the entailment model costs for a claim, and how far it is from the same weights on torch.

python -m benchmarks.entailment DRAFTS_FOLDER [--torch]
"""

import argparse
import asyncio
import time
from itertools import chain
from pathlib import Path

import numpy as np
import psutil

from agent.check import AnswerCheck
from benchmarks.drafts import ledger_of, read_sets
from citeloop.inference.encoders import (
    ENTAILMENT_MODEL,
    load_entailment,
    load_relevance,
    prepare_entailment,
)
from citeloop.inference.hub import fetch
from citeloop.settings import load_settings

ROWS_OF_A_SET = 15
COMPARED_PAIRS = 80
WORDS = (20, 125, 500)


class TimedModel:
    """Notes each pair with its result, and adds up the CPU time."""

    def __init__(self, model):
        self.model, self.results, self.seconds = model, {}, 0

    def infer(self, pairs):
        started = time.process_time()
        results = self.model.infer(pairs)
        self.seconds += time.process_time() - started
        self.results.update(zip(pairs, results, strict=True))
        return results


async def review_all(check, model, rows):
    """A draft that is delivered had every claim read, so only those are counted."""
    claims = seconds = pairs = 0
    for row in rows:
        seconds_before, pairs_before = model.seconds, len(model.results)
        review = await check.review(
            row["question"], row["draft"], ledger_of(row), threshold=row["threshold"]
        )
        if review.claims:
            claims += len(review.claims)
            seconds += model.seconds - seconds_before
            pairs += len(model.results) - pairs_before
    print(
        f"{claims} claims delivered: {seconds / claims:.2f} s and {pairs / claims:.1f} pairs each"
    )
    print(f"{len(rows)} drafts: {model.seconds / len(rows):.2f} s each")


def compare_with_torch(model, pairs):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = fetch(ENTAILMENT_MODEL, files).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    reference = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    timed, seconds, exact = TimedModel(model), 0, []
    for pair in pairs:
        timed.infer([pair])
        started = time.process_time()
        tokens = tokenizer(*pair, truncation="only_first", max_length=512, return_tensors="pt")
        with torch.inference_mode():
            exact.append(float(reference(**tokens).logits[0].softmax(0)[0]))
        seconds += time.process_time() - started
    ours, exact = np.array([timed.results[pair].entailment for pair in pairs]), np.array(exact)
    errors, crossed = np.abs(ours - exact), np.sum((ours > 0.5) != (exact > 0.5))
    print(f"{len(pairs)} pairs: {timed.seconds:.1f} s, and {seconds:.1f} s on torch")
    print(f"off by {errors.mean():.3f} (most {errors.max():.3f}); {crossed} crossed 0.5")


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--torch", action="store_true", help="needs the huggingface extra")
    arguments, settings = parser.parse_args(), load_settings()
    prepare_entailment(settings)
    relevance = load_relevance(settings)
    before, started = megabytes(), time.process_time()
    model = TimedModel(load_entailment(settings))
    print(f"loading: {time.process_time() - started:.1f} s, {megabytes() - before:.0f} MB")
    sets = read_sets(arguments.folder, settings.confidence_threshold, ROWS_OF_A_SET)
    check = AnswerCheck(relevance, lambda: model)
    asyncio.run(review_all(check, model, list(chain(*sets.values()))))
    print(f"after those: {megabytes() - before:.0f} MB")
    for words in WORDS:
        timed = TimedModel(model.model)
        timed.infer([("tide " * words, "The tide rises.")])
        print(f"a premise of {words} tokens: {timed.seconds:.2f} s, {megabytes() - before:.0f} MB")
    if arguments.torch:
        pairs = list(model.results)
        compare_with_torch(model.model, pairs[:: len(pairs) // COMPARED_PAIRS or 1])


if __name__ == "__main__":
    main()
