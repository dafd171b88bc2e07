"""A review of 1,000 documents by 3 questions: beside the same runs in-process, and under kills.

Exits with 1 unless every cell is there once and right, and both ratios are within their targets.
"""

import argparse
import asyncio
import contextlib
import gc
import json
import random
import re
import sys
import time
from statistics import median

from agent.loop.runner import Runner
from agent.loop.trace import NoJournal
from agent.tools.cells import CellPlace, CellTerms
from benchmarks.ingest_rig import machine
from benchmarks.service_rig import Service
from citeloop import AsyncClient, ReviewColumn
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner
from tests.standins import call, say

STEP_SECONDS = 1
FACTS = ("rent", "deposit", "fee")
COLUMNS = [
    ReviewColumn(name=fact, question=f"What is the {fact}?", type="number") for fact in FACTS
]


def amount(number, fact):
    return 3000 + 3 * number + FACTS.index(fact)


def script(prompt):
    """A search and an answer."""
    if prompt.step == 1:
        return call("vector_search", query=prompt.question)
    fact = prompt.question.split()[-1].rstrip("?")
    n, text = next((n, text) for n, text in prompt.evidence.items() if fact in text)
    return say(re.search(rf"The {fact} is \d+ crowns", text)[0] + f" [{n}].")


def write_leases(folder, count):
    folder.mkdir()
    for number in range(count):
        facts = " ".join(f"The {fact} is {amount(number, fact)} crowns." for fact in FACTS)
        (folder / f"{number:05}.md").write_text(f"# Lease\n\n{facts}\n")


async def timed(work):
    began = time.perf_counter()
    return await work, round(time.perf_counter() - began, 2)


async def in_process(settings, count):
    terms, free = CellTerms(columns=COLUMNS), asyncio.Semaphore(settings.review_concurrency)

    async def fill(number, column):
        async with free:
            place = CellPlace(path=f"leases/{number:05}.md", column=column)
            cell, _ = await runner.run_cell(terms, place, Owner(), NoJournal())
            assert cell.value == amount(number, FACTS[column]), cell

    async with contextlib.aclosing(Runner(settings)) as runner:
        await runner.warm_up()
        await fill(0, 0)
        gc.freeze()  # As the worker does.
        cells = (fill(number, column) for number in range(count) for column in range(len(FACTS)))
        return (await timed(asyncio.gather(*cells)))[1]


async def require_every_cell_once(client, review, count):
    values, cursor = [], None
    while cursor or not values:
        page = await client.review_rows(review, cursor, 1000)
        values += [[cell.value for cell in row.cells] for row in page.items]
        cursor = page.next
    assert values == [[amount(number, fact) for fact in FACTS] for number in range(count)]
    events = [event async for event in client.trace(review)]
    done = [event.done for event in events if event.type == "progress"]
    assert (done, events[-1].type) == (list(range(1, count * len(FACTS) + 1)), "reviewed")
    return sum(event.type == "resumed" for event in events)


async def ask_one(client):
    query, seconds = await timed(client.ask(COLUMNS[0].question))
    assert query.result.outcome == "answered", query
    return seconds


async def undisturbed(client, count):
    await ask_one(client)
    alone = median([await ask_one(client) for _ in range(3)])
    review, meanwhile = await client.review(COLUMNS, paths=["leases"], wait=False), []
    while not (review := await client.job(review, wait=10)).finished:
        meanwhile.append(await ask_one(client))
    await require_every_cell_once(client, review, count)
    seconds = (review.finished_at - review.created_at).total_seconds()
    return {
        "review_s": round(seconds, 1),
        "question_alone_s": alone,
        "question_meanwhile_s": meanwhile,
    }


async def under_kills(service, client, workers, count, kills):
    """Workers, Redis, the API and Chroma in turn, at even shares of the cells."""
    victims = [*workers, service.redis, *workers, service.api, service.chroma]
    review, pauses = await client.review(COLUMNS, paths=["leases"], wait=False), random.Random(1)
    for kill in range(kills):
        due = (kill + 1) * count * len(FACTS) // (kills + 2)
        while (review := await client.job(review, wait=0.5)).done < due:
            assert not review.finished, review
        assert not review.finished, "the review ended before its kills"
        victim = victims[kill % len(victims)]
        victim.kill()
        await asyncio.sleep(pauses.uniform(0, 1.5))
        victim.log.unlink()
        await asyncio.to_thread(victim.start)
    review = await client.job(review, wait=900)
    return {"kills": kills, "cells_resumed": await require_every_cell_once(client, review, count)}


async def measure(service, options):
    count, workers = options.documents, [service.add_worker("queries")]
    figures = {"in_process_s": await in_process(service.settings, count)}
    workers[0].wait_ready()
    async with AsyncClient(service.api.url) as client:
        figures |= await undisturbed(client, count)
        print(json.dumps(figures), flush=True)
        workers.append(service.add_worker("queries").wait_ready())
        return figures | await under_kills(service, client, workers, count, options.kills)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=10)
    options = parser.parse_args()
    with Service() as service:
        own = "benchmarks.review_load:script"
        service.start(STEP_SECONDS, script=own, memory=False, vector_search_mode="passages")
        write_leases(service.settings.data / "leases", options.documents)
        sync_folder(service.settings)
        figures = asyncio.run(measure(service, options))
    ratio = figures["review_s"] / figures["in_process_s"]
    slowdown = max(figures["question_meanwhile_s"]) / figures["question_alone_s"]
    ratios = {"ratio": round(ratio, 2), "question_ratio": round(slowdown, 2)}
    print(json.dumps(figures | ratios | {"machine": machine()}))
    return ratio <= 1.5 and slowdown <= 3


if __name__ == "__main__":
    sys.exit(not main())
