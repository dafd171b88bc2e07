"""The judge's prompt on a real model: how often it rules, and how rightly.

python -m benchmarks.real_judge FOLDER --url http://127.0.0.1:11434/v1 --model NAME

It takes the shortest drafts of each set, as many right as wrong, so that a model on a CPU gets
through them. CITELOOP_MODEL_API_KEY is the server's key.
"""

import argparse
import asyncio
import hashlib
import shelve
from collections import Counter
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import openai

from agent.check import AnswerCheck
from agent.check.claims import Submission
from agent.check.draft import parse_draft
from agent.check.judge import read_rulings
from agent.evidence.question import Question
from benchmarks.drafts import ledger_of, read_sets
from benchmarks.kept_scores import entailment_loader
from citeloop.inference.encoders import load_relevance
from citeloop.settings import load_settings


class RealJudge:
    """Keeps each reply, so that a run which was stopped goes on where it was."""

    def __init__(self, client, model, max_tokens, replies):
        self._client, self._model, self._max_tokens = client, model, max_tokens
        self._replies = replies
        self.reply = ""

    async def __call__(self, instructions, material):
        key = hashlib.sha256(f"{self._model}{instructions}{material}".encode()).hexdigest()
        if key not in self._replies:
            completion = await self._client.chat.completions.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": instructions},
                    {"role": "user", "content": material},
                ],
                temperature=0,
                max_tokens=self._max_tokens,
            )
            [choice] = completion.choices
            # As in a run, a reply that was cut off is none.
            self._replies[key] = "" if choice.finish_reason == "length" else choice.message.content
        self.reply = self._replies[key] or ""
        return self.reply


def shortest(rows, count):
    def length(row):
        return len(row["draft"]) + sum(len(evidence["text"]) for evidence in row["evidence"])

    ordered = sorted(rows, key=length)
    right, wrong = ([row for row in ordered if row["right"] == label] for label in (True, False))
    return [row for pair in zip(right, wrong, strict=False) for row in pair][:count]


def own_verdict(row, reply):
    """The judge's word before code verifies it. None unless it ruled on every claim."""
    question = Question.read(row["question"], reply=row["draft"])
    submission = Submission(question, parse_draft(row["draft"]), ledger_of(row))
    rulings = read_rulings(reply, submission)
    if not rulings or len(rulings) < len(submission.claims):
        return None
    return all(ruling.supported for ruling in rulings.values())


async def measure(check, judge, rows, show_misses):
    counts = Counter()
    for row in rows:
        review = partial(
            check.review, row["question"], row["draft"], ledger_of(row), threshold=row["threshold"]
        )
        judge.reply = ""
        judged, unjudged = await review(judge=judge), await review()
        passed = own_verdict(row, judge.reply)
        label = "right" if row["right"] else "wrong"
        counts[label, "drafts"] += 1
        counts[label, "ruled on"] += passed is not None
        counts[label, "passed by the judge"] += bool(passed)
        counts[label, "delivered"] += judged.verdict == "answered"
        counts[label, "delivered with no judge"] += unjudged.verdict == "answered"
        if show_misses and {passed, judged.verdict == "answered"} != {row["right"]}:
            print(f"{label} ({row['kind']}), {judged.verdict}: {row['draft']!r}")
            print(f"  {judge.reply!r}\n  {judged.reason}", flush=True)
    return counts


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a NAME.jsonl.gz for each set")
    parser.add_argument("--url", required=True, help="an OpenAI-compatible server, ending in /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--sets", nargs="+", help="only these sets")
    parser.add_argument("--rows", type=int, default=14, help="from each set")
    parser.add_argument("--max-tokens", type=int, default=4096)
    parser.add_argument("--replies", help="keep the judge's replies in this file")
    parser.add_argument("--keep", type=Path, help="keep the entailment model's scores in this file")
    parser.add_argument("--misses", action="store_true", help="print each draft that was misjudged")
    return parser.parse_args()


def main():
    arguments, settings = parse_arguments(), load_settings()
    sets = read_sets(arguments.folder, settings.confidence_threshold)
    rows = [row for name in arguments.sets or sets for row in shortest(sets[name], arguments.rows)]
    check = AnswerCheck(load_relevance(settings), entailment_loader(settings, arguments.keep))
    key = settings.model_api_key.get_secret_value() if settings.model_api_key else "no-key-given"
    client = openai.AsyncOpenAI(base_url=arguments.url, api_key=key)
    with shelve.open(arguments.replies) if arguments.replies else nullcontext({}) as replies:
        judge = RealJudge(client, arguments.model, arguments.max_tokens, replies)
        counts = asyncio.run(measure(check, judge, rows, arguments.misses))
    print(f"{'':24}{'right':>7}{'wrong':>7}")
    for figure in dict.fromkeys(figure for _, figure in counts):
        print(f"{figure:24}{counts['right', figure]:7}{counts['wrong', figure]:7}")


if __name__ == "__main__":
    main()
