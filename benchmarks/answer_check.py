"""The answer check alone, with no chat model and no judge, on right and wrong drafts.

python -m benchmarks.answer_check DATA_FOLDER [--tuning | --fit] [--keep FOLDER]
"""

import argparse
import asyncio
import gzip
import hashlib
import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from agent.check import AnswerCheck, bearing
from agent.check.doubts import FaultError
from agent.check.draft import parse_draft
from agent.check.examination import examine
from agent.evidence.question import Question
from agent.check.reading import Reading
from agent.evidence.ledger import Ledger
from benchmarks import answer_drafts as drafts
from citeloop import stack
from citeloop.evaluation.labelled_set import read_cases, write_corpus
from citeloop.inference.encoders import load_relevance
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner
from citeloop.settings import load_settings
from tests.conftest import MINILM

SETS = {
    "xquad-en-half": "en",
    "hotpotqa-train": "en",
    "xquad-de": "de",
    "xquad-zh": "zh",
    "xquad-ru": "ru",
}
REPORTED, TUNED = 200, 400
# The built-in model is measured on a set's first rows, so nothing here may learn from them.
RESERVED = 60
THRESHOLD = 0.7


@dataclass
class Trial:
    condition: str
    form: str
    question: str
    draft: str
    ledger: Ledger


class KeptScores:
    """The cross-encoder, with its scores kept in a file between runs."""

    def __init__(self, encoder, file):
        self.encoder, self.file, self.calls = encoder, file, 0
        self.scores = json.loads(file.read_text()) if file.exists() else {}

    def score(self, pairs):
        self.calls += len(pairs)
        keys = [hashlib.sha256(repr(pair).encode()).hexdigest()[:16] for pair in pairs]
        for key, pair in zip(keys, pairs, strict=True):
            if key not in self.scores:
                self.scores[key] = self.encoder.score([pair])[0]
        return [self.scores[key] for key in keys]

    def save(self):
        self.file.write_text(json.dumps(self.scores))


class LabelledSet:
    def __init__(self, folder, settings):
        self.name, self.language = folder.name, SETS[folder.name]
        cases = read_cases(folder)
        self.reserved = {case.id for case in cases[:RESERVED]}
        self.cases = sorted(cases, key=lambda case: hashlib.sha256(case.id.encode()).digest())
        with gzip.open(folder / "corpus.jsonl.gz", "rt") as lines:
            self.paragraphs = {row["_id"]: row for row in map(json.loads, lines)}
        self.corpus = write_corpus(folder, settings.home / folder.name)
        self.paths = {name: path for path, name in self.corpus.ids.items()}
        answers = (answer for case in cases for answer in case.answers)
        self.names = sorted(set(filter(drafts.PERSON.fullmatch, answers)))
        self.decoys = self._find_decoys(settings)

    def rows(self, tuning, answerable=True):
        """By the hash of their ids, so that translations of one question fall on one side."""
        cases = [case for case in self.cases if bool(case.answers) == answerable]
        if not tuning:
            return cases[:REPORTED]
        return [case for case in cases[REPORTED:] if case.id not in self.reserved][-TUNED:]

    def trials(self, tuning):
        for case in self.rows(tuning):
            yield from self._from_right_evidence(case)
            yield from self._from_decoy(case, "wrong passage")
        for case in self.rows(tuning, answerable=False):
            yield from self._from_decoy(case, "unanswerable")

    def _from_right_evidence(self, case):
        ledger, gold, random = self._ledger(case.relevant), case.answers[0], Random(case.id)
        evidence = " ".join(f"{item.heading} {item.text}" for item in ledger)
        answers = {
            "right": gold,
            "swapped outside": drafts.swap_outside(gold, evidence + case.text, self.names, random),
            "swapped inside": drafts.swap_inside(gold, case.text, evidence, random),
            "negated": {"yes": "no", "no": "yes"}.get(gold, drafts.NOT[self.language] + gold),
        }
        for condition, answer in answers.items():
            for form in drafts.FORMS if answer else ():
                text = drafts.phrase(case.text, answer, form, self.language)
                yield Trial(condition, form, case.text, _cited(text, ledger), ledger)

    def _from_decoy(self, case, condition):
        ledger = self._ledger([self.decoys[case.id]])
        sentence = drafts.closest_sentence(case.text, ledger.get(1).text, self.language)
        guess = drafts.guess_from(sentence, case.text, "".join(case.answers), self.language)
        texts = {
            form: drafts.phrase(case.text, guess, form, self.language) for form in drafts.FORMS
        }
        for form, text in (texts | {"copied": sentence}).items():
            yield Trial(condition, form, case.text, _cited(text, ledger), ledger)

    def _ledger(self, names):
        ledger = Ledger()
        for name in names:
            row = self.paragraphs[name]
            ledger.add(source=self.paths[name], heading=row["title"], text=row["text"])
        return ledger

    def _find_decoys(self, settings):
        """For each question, what the product's search ranks best among the wrong paragraphs."""
        file = settings.home / f"{self.name}-decoys.json"
        if not file.exists():
            with stack.hold(settings.replace(data=self.corpus.folder), {"chroma"}) as held:
                sync_folder(held)
                knowledge, decoys = KnowledgeBase(held).view(Owner()), {}
                for case in self.cases:
                    found = (
                        self.corpus.id_of(p.path) for p in knowledge.search(case.text, 20).results
                    )
                    decoys[case.id] = next(name for name in found if name not in case.relevant)
            file.write_text(json.dumps(decoys))
        return json.loads(file.read_text())


def _cited(text, ledger):
    return f"{text.rstrip('.。')} {''.join(f'[{item.n}]' for item in ledger)}."


async def report(labelled, scores, tuning):
    check, passed = AnswerCheck(scores), defaultdict(list)
    calls, started, quotes = scores.calls, time.process_time(), []
    for trial in labelled.trials(tuning):
        review = await check.review(trial.question, trial.draft, trial.ledger, threshold=THRESHOLD)
        passed[trial.condition, trial.form].append(review.verdict in ("answered", "replied"))
        quotes += [trial.ledger.get(c.n).text[c.start : c.end] == c.quote for c in review.citations]
    reviews = sum(map(len, passed.values()))
    print(labelled.name)
    for (condition, form), outcomes in passed.items():
        wanted = condition == "right"
        share = outcomes.count(wanted) / len(outcomes)
        verb = "pass" if wanted else "rejected"
        print(f"  {condition:16}{form:9}{share:7.1%} of {len(outcomes)} {verb}")
    print(
        f"  {sum(quotes)} of {len(quotes)} quotes verbatim; a review took"
        f" {(time.process_time() - started) / reviews * 1000:.1f} ms of CPU and"
        f" {(scores.calls - calls) / reviews:.2f} cross-encoder scores",
        flush=True,
    )


def signals_of(sets, scores):
    """The signals of every tuning draft that gets as far as the question of bearing."""

    def score(*pair):
        return scores.score([pair])[0]

    for labelled in sets:
        for trial in labelled.trials(tuning=True):
            if trial.condition not in ("right", "wrong passage"):
                continue
            question = Question.read(trial.question, reply=trial.draft)
            try:
                found = examine(Reading(question, parse_draft(trial.draft), trial.ledger), score)
            except FaultError:
                continue
            yield bearing.read_signals(question, found.quotes, score), trial.condition == "right"


def fit(rows, kept):
    """Logistic regression, with a bias that lets `kept` of the right drafts pass."""
    signals, right = zip(*rows, strict=True)
    x, y = np.column_stack([np.ones(len(signals)), signals]), np.array(right, dtype=float)
    share = np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
    weights, ridge = np.zeros(x.shape[1]), np.eye(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T @ (x * (share * p * (1 - p))[:, None]) + ridge
        weights += np.linalg.solve(curvature, x.T @ (share * (y - p)) - ridge @ weights)
    weights[0] += np.log(THRESHOLD / (1 - THRESHOLD)) - np.quantile((x @ weights)[y == 1], 1 - kept)
    bias, *rest = (round(float(weight), 2) for weight in weights)
    return bearing.Weights(bias, bearing.Signals(*rest))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--tuning", action="store_true", help="measure on the tuning rows")
    parser.add_argument("--fit", action="store_true", help="fit the weights to the tuning rows")
    parser.add_argument("--keep", type=Path, help="keep searches and scores here, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(home=arguments.keep or scratch, embedding_model=MINILM)
        sets = [LabelledSet(arguments.data / name, settings) for name in arguments.sets]
        scores = KeptScores(load_relevance(settings), settings.home / "scores.json")
        if arguments.fit:
            for name, english, kept in (("ENGLISH", True, 0.955), ("LEXICAL", False, 0.89)):
                chosen = [labelled for labelled in sets if (labelled.language == "en") == english]
                if chosen:
                    print(name, "=", fit(signals_of(chosen, scores), kept))
        else:
            for labelled in sets:
                asyncio.run(report(labelled, scores, arguments.tuning))
        scores.save()


if __name__ == "__main__":
    main()
