"""The answer check on labelled drafts, beside commit 8e7a876 and a plain entailment model.

python -m benchmarks.drafts FOLDER [--released CHECKOUT] [--keep FILE]
"""

import argparse
import asyncio
import gzip
import json
import re
import subprocess
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger
from benchmarks import drafts_trial
from benchmarks.drafts_inventions import invented_sets
from benchmarks.drafts_judges import lenient_judge, right_judge
from benchmarks.kept_scores import entailment_loader
from citeloop.inference.encoders import load_relevance
from citeloop.settings import load_settings

# Its drafts are single claims out of long answers, so they need not answer their questions.
CLAIMS_ONLY = "expertqa"
MODEL_LABELLED = "analyst"
CHECKS = ("released", "trial", "no-judge", "right-judge", "lenient-judge")


class Outcome(NamedTuple):
    verdict: str
    reason: str = ""
    verbatim: Sequence[bool] = ()
    """For each citation, whether its quote stands at its offsets."""

    @property
    def delivered(self):
        return self.verdict in ("answered", "replied")


def read_sets(folder, threshold, most=None):
    """Each set's rows by its name. `most` takes a sample that is the same in every run."""
    sets = {}
    for file in sorted(folder.glob("*.jsonl.gz")):
        name = file.name.removesuffix(".jsonl.gz")
        extra = {"threshold": 0 if name == CLAIMS_ONLY else threshold}
        with gzip.open(file) as lines:
            rows = [json.loads(line) | extra for line in lines]
        for row in rows:
            restore_forms(row["evidence"])
        Random(0).shuffle(rows)
        sets[name] = rows[:most]
    return sets


def restore_forms(evidence):
    """Rows keep only the texts of their runs. These fields are what the tools would have added."""
    for place, entry in enumerate(evidence):
        if entry["text"].startswith("The folder") and not Path(entry["source"]).suffix:
            entry.update(kind="tool", form="listing")
        elif entry["source"] == "file_search":
            total = int(re.search(r"\d+", entry["text"])[0])
            # A first page of matches stands just before its totals, and later pages follow.
            around = [*reversed(evidence[:place]), *evidence[place + 1 :]]
            matches = [one for one in around if Path(one["source"]).suffix][:total]
            portion = {"series": f"search {place}", "start": 0, "end": len(matches), "total": total}
            entry.update(kind="tool", form="totals", portion=portion)
            for match in matches:
                match.update(form="match", portion=portion)


def ledger_of(row):
    ledger = Ledger()
    for place, evidence in enumerate(row["evidence"]):
        # With one version, a repeated text would keep its first number and shift the markers.
        ledger.add(**evidence, version=str(place))
    return ledger


def run_released(checkout, rows):
    script = Path(__file__).resolve().with_name("drafts_released.py")
    command = [checkout.absolute() / ".venv/bin/python", "-P", script]
    verdicts = subprocess.check_output(command, input=json.dumps(rows).encode(), cwd=checkout)
    return [Outcome(*verdict) for verdict in json.loads(verdicts)]


def run_trial(load_model, rows):
    passed = (drafts_trial.passes(row, load_model()) for row in rows)
    return [Outcome("answered" if passes else "rejected") for passes in passed]


def run_check(check, judge_for, rows):
    async def review(row):
        ledger, judge = ledger_of(row), judge_for(row) if judge_for else None
        found = await check.review(
            row["question"], row["draft"], ledger, threshold=row["threshold"], judge=judge
        )
        verbatim = [ledger.get(c.n).text[c.start : c.end] == c.quote for c in found.citations]
        return Outcome(found.verdict, found.reason, verbatim)

    with asyncio.Runner() as runner:
        return [runner.run(review(row)) for row in rows]


def report(name, rows, outcomes, show_misses):
    """Prints a set's line, and returns its balanced accuracy."""
    pairs = list(zip(rows, outcomes, strict=True))
    delivered = [outcome.delivered for row, outcome in pairs if row["right"]]
    stopped = [not outcome.delivered for row, outcome in pairs if not row["right"]]
    balanced = fmean(fmean(side) for side in (delivered, stopped) if side)
    quotes = [verbatim for outcome in outcomes for verbatim in outcome.verbatim]
    counts = {"right delivered": delivered, "wrong stopped": stopped, "quotes verbatim": quotes}
    told = (f"{sum(each)} of {len(each)} {what}" for what, each in counts.items() if each)
    print(f"  {name:25}{balanced:6.1%}   {', '.join(told)}", flush=True)
    for row, outcome in pairs if show_misses else ():
        if outcome.delivered != row["right"]:
            print(
                f"    {outcome.verdict} ({row['kind']}): {row['draft']!r}\n      {outcome.reason}"
            )
    return balanced


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a NAME.jsonl.gz for each set")
    parser.add_argument("--released", type=Path, help="a checkout of 8e7a876, with its .venv")
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=CHECKS)
    parser.add_argument("--sets", nargs="+", help="only these sets")
    parser.add_argument("--rows", type=int, help="a sample of this many rows from each set")
    parser.add_argument("--keep", type=Path, help="keep the entailment model's scores in this file")
    parser.add_argument("--misses", action="store_true", help="print each draft that was misjudged")
    return parser.parse_args()


def main():
    arguments, settings = parse_arguments(), load_settings()
    sets = read_sets(arguments.folder, settings.confidence_threshold, arguments.rows)
    sets = {name: sets[name] for name in arguments.sets or sets}
    load_model = entailment_loader(settings, arguments.keep)
    check = AnswerCheck(load_relevance(settings), load_model)
    runs = {
        "released": arguments.released and partial(run_released, arguments.released),
        "trial": partial(run_trial, load_model),
        "no-judge": partial(run_check, check, None),
        "right-judge": partial(run_check, check, right_judge),
        "lenient-judge": partial(run_check, check, lenient_judge),
    }
    for column in filter(runs.get, arguments.checks):
        print(column)
        scores = {
            name: report(name, rows, runs[column](rows), arguments.misses)
            for name, rows in sets.items()
        }
        if by_people := [score for name, score in scores.items() if name != MODEL_LABELLED]:
            print(f"  {'mean, labelled by people':25}{fmean(by_people):6.1%}")
        if column == "lenient-judge":
            for name, rows in invented_sets(chain(*sets.values())).items():
                report(name, rows, runs[column](rows), arguments.misses)


if __name__ == "__main__":
    main()
