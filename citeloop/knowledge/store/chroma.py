"""The connection to Chroma, and the only module that imports its client.

`chromadb.HttpClient` has no timeout, obeys HTTP_PROXY on loopback, and sends requests while it is
made, before either could be mended. So this extends the private class beneath it, and relies on
`_session` and `_make_request`. tests/knowledge/test_chroma_client.py fails when they move.
"""

import math
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import chromadb.errors
import httpx
from chromadb import Collection as Collection
from chromadb.api.fastapi import FastAPI
from chromadb.config import Settings as ChromaSettings
from chromadb.config import System
from overrides import override

from citeloop.errors import ConfigurationError, DiskFullError, UnavailableError

HnswOptions = dict[str, int | str]

ROWS_PER_REQUEST = 2000
"""Chroma takes 5,461 rows in a write, and fails on a read of more ids than SQLite has variables."""

_TIMEOUT = httpx.Timeout(60, connect=5)
_STALE_CONNECTION = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
# What Chroma says to a read that comes during a collection's first write.
_FIRST_WRITE_UNDER_WAY = "Nothing found on disk"
_PAUSES = (0.02, 0.1, 0.5, 2)
_COLLECTIONS = "/tenants/default_tenant/databases/default_database/collections"
# It has no dot, so it belongs to no knowledge base.
_PING_COLLECTION = "citeloop-readiness"
# Anyone may ask for readiness, and must not be able to keep the disk busy that way.
_SECONDS_BETWEEN_PING_WRITES = 2


class MissingCollectionError(UnavailableError):
    """A collection was dropped, by a rebuild or by hand."""

    code = "index_damaged"


class ChromaRefusedError(UnavailableError):
    """Chroma answered with an error."""

    code = "chroma_error"


class ChromaClient(FastAPI):
    """Sends nothing until it is used. Its calls, and its collections', raise Citeloop's errors."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        settings = ChromaSettings(
            _env_file=None,
            chroma_api_impl="chromadb.api.fastapi.FastAPI",
            chroma_server_host=url,
            chroma_server_http_port=parts.port or 80,
            anonymized_telemetry=False,
        )
        uses_tls = parts.scheme != "http" or bool(settings.chroma_server_ssl_enabled)
        if not uses_tls:  # Loading the certificates takes 40 ms for each session.
            settings.chroma_server_ssl_verify = False
        super().__init__(System(settings))
        self._address = parts.netloc.rpartition("@")[2]
        self._ping_wrote_at = -math.inf
        self._session.timeout = _TIMEOUT
        if parts.hostname in ("127.0.0.1", "localhost", "::1"):
            # HTTP_PROXY must not carry documents off this machine.
            self._session = httpx.Client(
                headers=self._session.headers, timeout=_TIMEOUT, trust_env=False, verify=uses_tls
            )

    def create(self, name: str, index: HnswOptions) -> Collection:
        """The collection of this name, made if it is not there."""
        configuration: Any = {"hnsw": index}
        try:
            model = self.get_or_create_collection(name, configuration=configuration)
        except ChromaRefusedError:
            # Two processes that create it at once can both find it missing.
            model = self.get_or_create_collection(name, configuration=configuration)
        return Collection(self, model, embedding_function=None)

    def open(self, name: str) -> Collection:
        return Collection(self, self.get_collection(name), embedding_function=None)

    def ping(self) -> None:
        """Check that Chroma can write: its heartbeat goes on while writes fail or hang.

        Gives up sooner than other requests, which may wait for a large index to load.
        """
        soon: dict[str, Any] = {"timeout": _TIMEOUT.connect}
        self._make_request("get", "/heartbeat", **soon)
        if time.monotonic() - self._ping_wrote_at < _SECONDS_BETWEEN_PING_WRITES:
            return
        # Metadata, since rows would grow a vector index, which a crash can tear.
        named = {"name": _PING_COLLECTION, "get_or_create": True}
        collection = self._make_request("post", _COLLECTIONS, json=named, **soon)
        change = {"new_metadata": {"checked_at": time.time()}}
        self._make_request("put", f"{_COLLECTIONS}/{collection['id']}", json=change, **soon)
        self._ping_wrote_at = time.monotonic()

    @override
    def _make_request(self, method: str, path: str, **kwargs: dict[str, Any]) -> Any:
        try:
            return self._request_patiently(method, path, kwargs)
        except httpx.ReadTimeout as error:
            raise UnavailableError(
                f"Chroma at {self._address} did not answer in time. It may be overloaded. If its "
                "disk has been full, free some space and restart it.",
                code="chroma_unavailable",
                retry_after=1,
            ) from error
        except httpx.TransportError as error:
            raise UnavailableError(
                f"Cannot reach Chroma at {self._address} ({str(error) or type(error).__name__}). "
                "Start it, or check CITELOOP_CHROMA_URL.",
                code="chroma_unavailable",
                retry_after=1,
            ) from error
        except chromadb.errors.NotFoundError as error:
            raise MissingCollectionError(
                "A part of the index is missing from Chroma. "
                "If this lasts, run `citeloop index --rebuild`."
            ) from error
        except Exception as error:  # The client raises a bare Exception for unknown answers.
            raise self._refusal(str(error)) from error

    def _request_patiently(self, method: str, path: str, kwargs: dict[str, Any]) -> Any:
        """Every request of ours may be repeated."""
        for pause in _PAUSES:
            try:
                return super()._make_request(method, path, **kwargs)
            except _STALE_CONNECTION:  # A restart leaves dead connections.
                break
            except Exception as error:
                if _FIRST_WRITE_UNDER_WAY not in str(error):
                    raise
            time.sleep(pause)
        return super()._make_request(method, path, **kwargs)

    def _refusal(self, reason: str) -> UnavailableError:
        if reason.startswith(DiskFullError.OPENING):  # The local stack, in Chroma's place.
            return DiskFullError(reason)
        if words := DiskFullError.CHROMA_WORDS.search(reason):
            return DiskFullError(
                f"Disk full: Chroma at {self._address} cannot write ({words[0]}). Free some "
                "space on its disk, or raise its quota, and restart it. If there is room, check "
                "the disk for faults."
            )
        return ChromaRefusedError(
            f"Chroma at {self._address} refused a request ({reason[:300]}). See that its disk is "
            "not full, and restart it. If that does not help, run `citeloop index --rebuild`."
        )


@cache
def connect(url: str | None) -> ChromaClient:
    if url is None:
        raise ConfigurationError(
            "No Chroma server is named. Set CITELOOP_CHROMA_URL, or run `citeloop up`."
        )
    return ChromaClient(url)


def slices(items: Sequence[Any], size: int = ROWS_PER_REQUEST) -> Iterator[Any]:
    """`items` in pieces that one request can carry."""
    return (items[start : start + size] for start in range(0, len(items), size))


def all_ids(collection: Collection) -> Iterator[str]:
    offset = 0
    while ids := collection.get(include=[], limit=10 * ROWS_PER_REQUEST, offset=offset)["ids"]:
        yield from ids
        offset += len(ids)
