"""A home folder that an earlier release left in mid-work opens whole, and its client still works.

python -m benchmarks.upgrade BIN, where BIN is the `bin` folder of that release's environment. The
earlier release indexes, uploads, answers and is killed with jobs in flight. This one then starts.
"""

import argparse
import os
import subprocess
import tempfile
import threading
from pathlib import Path

from benchmarks import lockers
from citeloop import Client
from tests.command import Citeloop
from tests.processes import wait_until
from tests.standins import ScriptedModel, say

UPLOAD = b"Boat,Berth\nKeel,11\nOakum,12\n"
LONG = "".join(f"# Quay {n}\n\nIts fee is {7 * n} crowns.\n\n" for n in range(3000))
EARLIER_CLIENT = f"""
import citeloop
client = citeloop.Client()
query = client.ask({lockers.question(5)!r}, thread_id="old-client")
assert query.result.outcome == "answered", query
assert [event.type for event in client.trace(query)][-1] == "answer"
assert client.job(query.id).result == query.result
assert client.thread("old-client").turns and client.threads().items and client.memories().items
upload = client.upload(b"The sauna is heated on Fridays.", "sauna.txt")
assert upload.result.added == 1 and [*client.trace(upload)][-1].type == "indexed"
assert client.search("sauna", k=1).results[0].path == "uploads/sauna.txt"
assert "Fridays" in client.read("uploads/sauna.txt").text and client.documents().items
assert client.delete_document("uploads/sauna.txt").status == client.index().status == "succeeded"
assert client.readiness().ready and client.queries().items and client.index_jobs().items
client.delete_thread("old-client")
"""


def start(user):
    return user.json("up", "--detach", "--no-ui", "--no-watch")["api_url"]


def stored(client):
    return {
        "thread": client.thread("first").turns,
        "memory": min(client.memories().items, key=lambda memory: memory.created_at),
        "upload": client.read("uploads/berths.csv").text,
        "documents": [item.path for item in client.documents(limit=1000).items],
    }


def leave_in_mid_work(user, model):
    """What was stored, a finished query with its trace, and the jobs in flight."""
    lockers.write_documents(user.data)
    with user, Client(start(user)) as client:
        client.index()
        client.upload(UPLOAD, "berths.csv")
        finished = client.ask(lockers.question(0), thread_id="first")
        never, steps = threading.Event(), lockers.script
        model.play(lambda prompt: [*steps(prompt)[:2], say("It is", hold=never)])
        jobs = [client.submit(lockers.question(number)) for number in (1, 2, 3)]
        wait_until(lambda: sum(prompt.step == 3 for prompt in model.prompts) == 3)
        user.write("fees.md", LONG)
        jobs.append(index := client.index(wait=False))
        next(e for e in client.trace(index) if e.type == "progress" and e.detail)
        assert [client.job(job).status for job in jobs] == ["running"] * 4
        state = stored(client), finished, [*client.trace(finished)], jobs
    never.set()
    return state


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path)
    earlier = parser.parse_args().bin
    os.environ.pop("PYTHONPATH", None)  # Each release must run its own code.
    with tempfile.TemporaryDirectory() as root, ScriptedModel(lockers.script) as model:
        old = Citeloop(Path(root), program=str(earlier / "citeloop"), **model.settings())
        before, finished, trace, (*queries, index) = leave_in_mid_work(old, model)
        model.play(lockers.script)
        with Citeloop(Path(root), **model.settings()) as user, Client(url := start(user)) as client:
            for number, query in enumerate(queries, 1):
                assert lockers.is_right(number, client.job(query, wait=120).result.model_dump())
                assert "resumed" in [event.type for event in client.trace(query)]
            assert client.job(index, wait=600).status == "succeeded"
            assert (client.job(finished), [*client.trace(finished)]) == (finished, trace)
            assert (after := stored(client)) == before, (before, after)
            print(f"4 jobs went on, and all that was stored is the same. {client.index().result}")
            assert client.search("fee of quay 2999").results[0].heading == "Quay 2999"
            assert client.download("uploads/berths.csv") == UPLOAD
            assert client.query_tables('SELECT sum("Berth") FROM "uploads/berths.csv"').rows
            environment = os.environ | {"CITELOOP_URL": url}
            subprocess.run(
                [earlier / "python", "-P", "-c", EARLIER_CLIENT], env=environment, check=True
            )
            print("The earlier client works.")
            user.run("down")


if __name__ == "__main__":
    main()
