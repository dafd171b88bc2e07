"""Time and memory for a table of 100,000 rows and one of 1,000,000, from its bytes to a result.

The table goes through the reader's process, into Chroma and out again. Its text is not embedded.
Exits with 1 if a result is wrong, or if anything grows more than twelvefold.
"""

import argparse
import json
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random

import psutil

from benchmarks.ingest_rig import machine
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import FileEntry, FileTable, TextRef
from citeloop.knowledge.store.tables import table_blobs
from citeloop.knowledge.tables.names import ReadableTables
from citeloop.knowledge.tables.statement import run_statement
from citeloop.readers.process import ReaderProcess
from citeloop.settings import load_settings
from tests.processes import ChromaServer

SQL = """SELECT "Region", sum("Revenue") FROM "orders.csv" WHERE "Day" >= '2025-07-01' GROUP BY 1"""


def orders(count):
    """The file, and the statement's result as Python computes it."""
    random, cents, lines = Random(count), Counter(), ["Order,Region,Day,Revenue"]
    for number in range(count):
        region, amount = random.choice(["North", "South", "West"]), random.randrange(1, 900_000)
        day = date(2025, 1, 1) + timedelta(random.randrange(365))
        lines.append(f'{number + 1},{region},{day},"${amount / 100:,.2f}"')
        cents[region] += amount * (day.month >= 7)
    return "\n".join(lines).encode(), {region: total / 100 for region, total in cents.items()}


@contextmanager
def measured(figures, name):
    """The seconds, and the peak memory of the child process that does the work."""
    others, peak, is_over = set(psutil.Process().children()), 0, threading.Event()

    def watch():
        nonlocal peak
        while not is_over.wait(0.02):
            try:
                children = set(psutil.Process().children()) - others
                peak = max(peak, sum(child.memory_info().rss for child in children))
            except psutil.NoSuchProcess:
                continue

    threading.Thread(target=watch).start()
    began = time.perf_counter()
    try:
        yield
    finally:
        is_over.set()
    figures |= {f"{name}_s": round(time.perf_counter() - began, 2), f"{name}_mb": peak // 10**6}


def measure(count, store, settings):
    (data, expected), figures = orders(count), {}
    with measured(figures, "read"), ReaderProcess(settings) as reader:
        tables = reader.extract(data, "orders.csv").tables
        store.texts("index").put(table_blobs(count, tables))
    text = TextRef("index", count, "", 0, datetime.now(UTC), tables=1)
    files = FileTable({"orders.csv": FileEntry(len(data), text=text)})
    with measured(figures, "query"):
        result = run_statement(SQL, ReadableTables(store, files, ["orders.csv"]), settings)
    assert dict(result.rows) == expected, (result.rows, expected)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="of the smaller table")
    count = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch, ChromaServer(Path(scratch)) as chroma:
        settings = load_settings(chroma_url=chroma.url)
        store = KnowledgeStore(settings)
        store.create_index_version("index")
        small, large = (measure(rows, store, settings) for rows in (count, 10 * count))
    growth = {name: round(large[name] / small[name], 1) for name in small}
    print(json.dumps({"small": small, "large": large, "growth": growth, "machine": machine()}))
    return max(growth.values()) <= 12


if __name__ == "__main__":
    sys.exit(not main())
