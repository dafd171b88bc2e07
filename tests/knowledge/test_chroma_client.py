"""What citeloop/knowledge/store/chroma.py needs of the private parts of Chroma's client.

A failure here after an upgrade means that the library has moved. Mend that module before you widen
the version range in pyproject.toml.
"""

import contextlib
import inspect
import secrets
import sqlite3
import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from chromadb.api.fastapi import FastAPI

from citeloop.errors import DiskFullError, UnavailableError
from citeloop.knowledge.store.blobs import BLOB_INDEX, BlobStore
from citeloop.knowledge.store.chroma import ChromaClient, MissingCollectionError
from citeloop.stack.ports import free_port
from tests.processes import ChromaServer

CALLS = {
    "add": lambda rows: rows.add(["a"], [[1.0]]),
    "upsert": lambda rows: rows.upsert(["a"], [[1.0]]),
    "get": lambda rows: rows.get(["a"]),
    "query": lambda rows: rows.query([[1.0]]),
    "delete": lambda rows: rows.delete(["a"]),
}


@pytest.fixture
def client(chroma_url):
    return ChromaClient(chroma_url)


def test_the_method_that_we_override_has_kept_its_arguments():
    arguments = list(inspect.signature(FastAPI._make_request).parameters)
    assert arguments == ["self", "method", "path", "kwargs"]


@pytest.mark.parametrize("call", CALLS)
def test_every_call_goes_through_our_session_and_our_errors(client, monkeypatch, call):
    def never_answer(request, **_):
        timeouts.append(request.extensions["timeout"]["read"])
        raise httpx.ReadTimeout("timed out")

    timeouts, rows = [], client.create(secrets.token_hex(8), {})
    monkeypatch.setattr(client._session, "send", never_answer)
    with pytest.raises(UnavailableError, match="did not answer in time"):
        CALLS[call](rows)
    assert timeouts == [60]


def test_a_missing_collection_is_told_from_other_errors(client):
    with pytest.raises(MissingCollectionError):
        client.open("never-made")


def test_a_read_during_a_collections_first_write_waits_for_it(client):
    ids = [str(number) for number in range(64)]
    with ThreadPoolExecutor(1) as pool:
        for _ in range(30):
            rows = client.create(secrets.token_hex(8), {})
            write = pool.submit(rows.add, ids, [[1.0, float(id_)] for id_ in ids])
            while not write.done():
                assert len(rows.query([[1.0, 0.0]], n_results=3)["ids"][0]) <= 3
            write.result()


def test_readiness_fails_while_chroma_answers_and_cannot_write(client, monkeypatch):
    def full(request, **options):
        if request.method == "GET":
            return send(request, **options)
        body = {"error": "InternalError", "message": "database or disk is full"}
        return httpx.Response(500, json=body, request=request)

    send = client._session.send
    monkeypatch.setattr(client._session, "send", full)
    with pytest.raises(DiskFullError, match=r"Disk full.*restart it"):
        client.ping()


def test_making_a_client_sends_nothing():
    client = ChromaClient(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError, match="Cannot reach Chroma"):
        client.ping()


def test_a_proxy_is_not_used_for_this_machine(chroma_url, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert ChromaClient(chroma_url).create(secrets.token_hex(8), {}).count() == 0


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_certificates_are_checked_over_https(host):
    pool = ChromaClient(f"https://{host}:{free_port()}")._session._transport._pool
    assert pool._ssl_context.verify_mode == ssl.CERT_REQUIRED


def test_large_blobs_do_not_pile_up_in_the_log_that_each_write_reads(tmp_path):
    with ChromaServer(tmp_path) as server:
        blobs = BlobStore(ChromaClient(server.url).create("large", BLOB_INDEX))
        for key in range(10):
            blobs.put({key: secrets.token_bytes(2_000_000)})
        assert blobs.all_keys() == set(range(10))
    with contextlib.closing(sqlite3.connect(tmp_path / "store/chroma.sqlite3")) as database:
        [[logged]] = database.execute("SELECT total(length(metadata)) FROM embeddings_queue")
    assert logged < 10_000_000
