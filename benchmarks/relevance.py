"""Fits the weights of relevance, and compares it with the estimate that needs no entailment.

python -m benchmarks.relevance DATA_FOLDER [--keep FILE]
"""

import argparse
import gzip
import hashlib
import json
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from agent.check.relevance import ANSWERS, Relevance, signals
from agent.evidence.ledger import Ledger
from agent.evidence.question import Question
from agent.evidence.source import Source, rank, window
from agent.evidence.terms import analyse, overlap
from benchmarks.answer_check import REPORTED, RESERVED, THRESHOLD
from benchmarks.kept_scores import KeptScores
from benchmarks.relevance_questions import PASSAGES
from citeloop.evaluation.labelled_set import read_cases
from citeloop.inference.encoders import load_entailment, load_relevance
from citeloop.settings import load_settings

XQUAD_ROWS = 120
# A needless decline costs more than a true, cited sentence that is beside the point.
PASSING_ODDS = -1.1


def source_of(name, text, heading=None):
    return Source(Ledger().add(source=name, text=text, heading=heading), "en")


def written_rows():
    for text, answer, answered, unanswered in PASSAGES:
        quotes = rank(source_of("notes.md", text).sentences, analyse(answer, "en").terms)[:1]
        for question in answered + unanswered:
            yield Question.read(question), quotes, question in answered


def xquad_rows(folder):
    """Rows that no other benchmark reports, each with its paragraph and the likest other one."""
    cases = read_cases(folder)
    reserved = {case.id for case in cases[:RESERVED]}
    cases = sorted(cases, key=lambda case: hashlib.sha256(case.id.encode()).digest())
    cases = [c for c in [c for c in cases if c.answers][REPORTED:] if c.id not in reserved]
    with gzip.open(folder / "corpus.jsonl.gz") as lines:
        rows = {row["_id"]: row for row in map(json.loads, lines)}
    sources = {i: source_of(f"{r['title']}.md", r["text"], r["title"]) for i, r in rows.items()}
    for case in cases[-XQUAD_ROWS:]:
        question, [own] = Question.read(case.text), case.relevant
        holders = [one for one in sources[own].sentences if case.answers[0] in one.text]
        yield question, rank(holders or sources[own].sentences, question.terms)[:1], True
        others = (source for name, source in sources.items() if name != own)
        decoy = max(others, key=lambda source: overlap(question.terms, source.keys))
        yield question, rank(decoy.sentences, question.terms)[:1], False


def fit(rows, score, infer):
    """Logistic regression, shifted so that `PASSING_ODDS` fall on the default threshold."""
    passages = [(question.text, window(quotes)) for question, quotes, _ in rows]
    x = np.array([signals(score(q, p), infer(p, ANSWERS.format(q))) for q, p in passages])
    y = np.array([answered for *_, answered in rows], dtype=float)
    weights, ridge = np.zeros(x.shape[1]), 0.3 * np.eye(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T @ (x * (p * (1 - p))[:, None]) + ridge
        weights += np.linalg.solve(curvature, x.T @ (y - p) - ridge @ weights)
    weights[0] += np.log(THRESHOLD / (1 - THRESHOLD)) - PASSING_ODDS
    return tuple(round(float(weight), 2) for weight in weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds xquad-en-half")
    parser.add_argument("--keep", type=Path, help="keep the entailment model's scores in this file")
    arguments, settings = parser.parse_args(), load_settings()
    encoder = load_relevance(settings)
    model = KeptScores(settings, arguments.keep) if arguments.keep else load_entailment(settings)
    score = cache(lambda *pair: encoder.score([pair])[0])
    infer = cache(lambda *pair: model.infer([pair])[0])
    sets = {"written": [*written_rows()], "xquad": [*xquad_rows(arguments.data / "xquad-en-half")]}
    # The written rows are few, and count twice.
    print("WEIGHTS =", fit(sets["written"] * 2 + sets["xquad"], score, infer))
    for name, gauge in (("estimate", Relevance(score)), ("entailment", Relevance(score, infer))):
        for label, rows in sets.items():
            passed = [(gauge.measure(q, quotes) >= THRESHOLD, want) for q, quotes, want in rows]
            kept = fmean(passes for passes, wanted in passed if wanted)
            stopped = fmean(not passes for passes, wanted in passed if not wanted)
            print(f"{name:11}{label:8}{len(rows)} rows: {kept:.0%} kept, {stopped:.0%} stopped")


if __name__ == "__main__":
    main()
