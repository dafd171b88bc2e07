"""The answer check alone, with no chat model and no judge, on right and wrong drafts.

python -m benchmarks.answer_check DATA_FOLDER [--rows N] [--tuning] [--keep FILE]
"""

import argparse
import asyncio
import gzip
import hashlib
import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger
from benchmarks import answer_drafts as drafts
from benchmarks.kept_scores import entailment_loader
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
CONDITIONS = (
    "right",
    "swapped outside",
    "swapped inside",
    "negated",
    "wrong passage",
    "unanswerable",
)


@dataclass
class Trial:
    condition: str
    form: str
    question: str
    draft: str
    ledger: Ledger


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

    def trials(self, tuning, most=None):
        for case in self.rows(tuning)[:most]:
            yield from self._from_right_evidence(case)
            yield from self._from_decoy(case, "wrong passage")
        for case in self.rows(tuning, answerable=False)[:most]:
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


async def report(trials, check):
    passed, quotes = defaultdict(list), []
    for trial in trials:
        review = await check.review(trial.question, trial.draft, trial.ledger, threshold=THRESHOLD)
        passed[trial.condition, trial.form].append(review.verdict in ("answered", "replied"))
        quotes += [trial.ledger.get(c.n).text[c.start : c.end] == c.quote for c in review.citations]
    for (condition, form), outcomes in passed.items():
        wanted = condition == "right"
        share = outcomes.count(wanted) / len(outcomes)
        verb = "pass" if wanted else "rejected"
        print(f"  {condition:16}{form:9}{share:7.1%} of {len(outcomes)} {verb}")
    print(f"  {sum(quotes)} of {len(quotes)} quotes verbatim", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--rows", type=int, help="only this many questions of each set")
    parser.add_argument("--tuning", action="store_true", help="measure on the tuning rows")
    parser.add_argument(
        "--keep", type=Path, help="keep the entailment model's scores here, and searches beside it"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = f"{arguments.keep}-searches" if arguments.keep else scratch
        settings = load_settings(home=home, embedding_model=MINILM)
        check = AnswerCheck(load_relevance(settings), entailment_loader(settings, arguments.keep))
        for name in arguments.sets:
            print(name)
            labelled = LabelledSet(arguments.data / name, settings)
            trials = labelled.trials(arguments.tuning, arguments.rows)
            asyncio.run(report((t for t in trials if t.condition in arguments.conditions), check))


if __name__ == "__main__":
    main()
