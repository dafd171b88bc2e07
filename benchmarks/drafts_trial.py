"""The plain trial: the entailment model with no tuning and no exact check, as a baseline.

It shares no code with the check.
"""

import math
import re
from collections import Counter

PREMISE_SENTENCES = 4
ENTAILED = 0.5

MARKER = re.compile(r" ?\[(\d+)\]")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|\n+")


def passes(row, model):
    """Whether each sentence of the draft follows from its closest sentences of cited evidence."""
    numbers = sorted(set(map(int, MARKER.findall(row["draft"]))))
    evidence = [one for n in numbers for one in _sentences(row["evidence"][n - 1]["text"])]
    return all(
        model.infer([(_premise(claim, evidence), claim)])[0].entailment >= ENTAILED
        for claim in _sentences(MARKER.sub("", row["draft"]))
    )


def _premise(claim, sentences):
    """Those that hold most of the claim's rare words, in their own order."""
    shared = [_words(sentence) & _words(claim) for sentence in sentences]
    counts = Counter(word for words in shared for word in words)
    weights = [
        math.fsum(math.log(1 + len(sentences) / counts[word]) for word in words) for words in shared
    ]
    best = sorted(range(len(sentences)), key=lambda n: -weights[n])[:PREMISE_SENTENCES]
    return " ".join(sentences[n] for n in sorted(best))


def _sentences(text):
    return [sentence.strip() for sentence in SENTENCE_END.split(text) if _words(sentence)]


def _words(text):
    return set(re.findall(r"\w+", text.lower()))
