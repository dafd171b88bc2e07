"""How long a small upload takes to become searchable: alone, and behind two long files.

python -m benchmarks.upload_wait SET, where SET holds corpus.jsonl.gz. Each long file is 5 MB of
its paragraphs, and together they fill both of the worker's slots.
"""

import argparse
import itertools
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.ingest_rig import machine, read_corpus, running_rig
from citeloop import Client
from tests.api.servers import ThreadedApi

LONG = 5_000_000
_numbers = itertools.count(10_000)


def upload(client):
    """Seconds until a search finds it."""
    code, started = f"memo{next(_numbers)}", time.perf_counter()
    client.upload(f"The code is {code}.".encode(), name=f"{code}.txt", wait=False)
    while not any(code in found.text for found in client.search(code, 1, "keyword").results):
        time.sleep(0.01)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    words = " ".join(row["text"] for row in read_corpus(parser.parse_args().set)).split(". ")
    with running_rig() as rig, ThreadedApi(rig.settings) as api, Client(api.url) as client:
        alone = statistics.median([upload(client) for _ in range(11)])
        print(f"alone: {alone:.2f} s")
        for seed in (1, 2):
            chance = random.Random(seed)
            paragraphs = (". ".join(chance.sample(words, 6)) for _ in range(LONG // 500))
            (rig.settings.data / f"long{seed}.txt").write_text(".\n\n".join(paragraphs)[:LONG])
        times = {"read": [], "embedded": []}
        with ThreadPoolExecutor(1) as pool:
            sync = pool.submit(rig.sync)
            time.sleep(1)
            while not sync.done():
                are_read = all(d.version for d in client.documents(name="long").items)
                times["embedded" if are_read else "read"].append(upload(client))
                time.sleep(1 if are_read else 0)
        for stage, taken in times.items():
            median, worst = statistics.median(taken), max(taken)
            print(
                f"while the long files are {stage}: {median:.2f} s, {median / alone:.1f} times "
                f"(target 5); the slowest of {len(taken)} took {worst:.2f} s"
            )
        print(f"the long files took {sync.result()[1]:.0f} s; {machine()}")


if __name__ == "__main__":
    main()
