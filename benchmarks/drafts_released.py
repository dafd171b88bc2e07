"""Reviews drafts with the check of commit 8e7a876. It is run by that checkout's own Python.

Rows come as JSON on standard input, and their verdicts leave on standard output.
"""

# ruff: noqa: I001 (these are the modules of that commit)
import asyncio
import json
import sys

from agent.check import AnswerCheck
from agent.evidence import Ledger
from citeloop.knowledge.encoders import load_relevance
from citeloop.settings import load_settings


async def main():
    check, verdicts = AnswerCheck(load_relevance(load_settings())), []
    for row in json.load(sys.stdin):
        ledger = Ledger()
        for place, evidence in enumerate(row["evidence"]):
            ledger.add(**evidence, version=str(place))
        review = await check.review(
            row["question"], row["draft"], ledger, threshold=row["threshold"]
        )
        verdicts.append([review.verdict, review.reason])
    json.dump(verdicts, sys.stdout)


if __name__ == "__main__":
    asyncio.run(main())
