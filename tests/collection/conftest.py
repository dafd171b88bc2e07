"""A service with a sheet of orders, some contracts and a long report. All are fiction."""

import contextlib
import re
from datetime import date, timedelta
from random import Random
from types import SimpleNamespace

import openpyxl
import pytest

from citeloop import Client
from citeloop.knowledge.sync import sync_folder
from tests.agent.library import KEY, write
from tests.api.servers import ThreadedApi
from tests.standins import ScriptedModel, call, say
from tests.workers.forked import ForkedWorker

_random = Random(3)
ORDERS = [
    SimpleNamespace(
        customer=f"{_random.randrange(5):04}",
        region=_random.choice(["North", "South", "West"]),
        day=date(2025, 1, 1) + timedelta(_random.randrange(300)),
        cents=_random.randrange(100, 900_000),
    )
    for _ in range(60)
]
CUSTOMERS = {f"{n:04}": name for n, name in enumerate(["Keel", "Oakum", "Sprit", "Thole", "Wale"])}
TAKEOVER = "Can this contract be ended on a takeover?"
CONTRACTS = {
    "keel": ("Ombrey", 30, "The buyer may end this contract on a takeover."),
    "oakum": ("Varn", 60, "The buyer may end this contract on a takeover of Oakum."),
    "sprit": ("Tessaly", 90, "The buyer may not end this contract on a takeover."),
    "thole": (None, 14, "=1+1 is what the buyer may write on an order."),
}
CHAPTERS = ["Engines", "Moorings", "Catering"]


def documents():
    german = (f"{o.customer};{o.region};{o.day:%d.%m.%Y};{o.cents / 100:_.2f} €" for o in ORDERS)
    lines = [re.sub(r"\.(\d\d €)", r",\1", line).replace("_", ".") for line in german]
    texts = {
        "sales/export.csv": "Orders of 2025\n\nCustomer;Region;Day;Revenue\n" + "\n".join(lines),
        "sales/customers.csv": "Customer,Name\n" + "\n".join(map(",".join, CUSTOMERS.items())),
        "sales/keys.csv": f"System,Key\nBackup,{KEY}\nMail,none\n",
        "scans/blank.txt": "",
    }
    for name, (law, days, clause) in CONTRACTS.items():
        governed = f"This contract is governed by the law of {law}." if law else ""
        start = "This contract starts on 3 May 2024."
        notice = f"The notice period is {days} days."
        texts[f"contracts/{name}.md"] = f"# Contract\n\n{start} {notice} {clause} {governed}"
    filler = "The crews went about their work as in any other season of the year.\n\n" * 200
    chapters = (
        f"## {one}\n\nThe cost of {one.lower()} fell this year.\n\n{filler}" for one in CHAPTERS
    )
    return texts | {"report.md": "".join(chapters)}


def write_workbook(file):
    book = openpyxl.Workbook()
    book.active.title = "2025"
    book.active.append(["Customer", "Region", "Day", "Revenue"])
    for order in ORDERS:
        book.active.append([order.customer, order.region, order.day, order.cents / 100])
    book.active.append(["Total", None, None, sum(order.cents for order in ORDERS) / 100])
    targets = book.create_sheet("Targets")
    for row in (["Region", "Target"], ["North", 300], ["South", 200], ["West", 150]):
        targets.append(row)
    book.save(file)


def reads_its_document(prompt):
    """In a cell: search, then give the sentence that has the question's subject."""
    if prompt.step == 1 and prompt.tools:
        return call("vector_search", query=prompt.question)
    subjects = {"law": "governed", "notice": "notice", "start": "starts", "takeover": "takeover"}
    subjects |= {"order": "order", "Summarise": "cost"}
    word = next(found for asked, found in subjects.items() if asked in prompt.question)
    for n, text in prompt.evidence.items() if prompt.step <= 2 else ():
        if found := re.search(rf"[^\n.#]*{word}[^.]*", text):
            verdict = ("No, " if " not " in found[0] else "Yes, ") * (word == "takeover")
            return say(f"{verdict}{found[0].strip()} [{n}].")
    return say("I could not find the answer.")


def with_cells(*steps, cell=reads_its_document):
    """A script for a run and its cells, which are never offered `ask_each`."""
    return lambda p: steps[min(p.step, len(steps)) - 1] if "ask_each" in p.tools else cell


@pytest.fixture(scope="package")
def _office(make_settings, redis_url, chroma_url):
    with ScriptedModel() as model, contextlib.ExitStack() as stack:
        settings = make_settings(
            redis_url=redis_url,
            chroma_url=chroma_url,
            vector_search_mode="passages",
            memory=False,
            lease=3,
            query_concurrency=3,
            **model.settings(),
        )
        write(settings.data, documents())
        write_workbook(settings.data / "sales/orders.xlsx")
        sync_folder(settings)
        worker = stack.enter_context(ForkedWorker(settings, "queries"))
        api = stack.enter_context(ThreadedApi(settings))
        client = stack.enter_context(Client(api.url))
        yield SimpleNamespace(settings=settings, model=model, worker=worker, api=api, client=client)


@pytest.fixture
def office(_office):
    _office.model.play(reads_its_document)
    return _office
