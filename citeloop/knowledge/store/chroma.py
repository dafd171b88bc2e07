"""The connection to Chroma, and the only module that imports its client.

`chromadb.HttpClient` has no timeout, obeys HTTP_PROXY on loopback, and sends requests while it is
made, before either could be mended. So this extends the private class beneath it, and relies on
`_session` and `_make_request`. tests/knowledge/test_chroma_client.py fails when they move.
"""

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

from citeloop.errors import ConfigurationError, UnavailableError

HnswOptions = dict[str, int | str]

ROWS_PER_REQUEST = 2000
"""Chroma takes 5,461 rows in a write, and fails on a read of more ids than SQLite has variables."""

_TIMEOUT = httpx.Timeout(60, connect=5)
_STALE_CONNECTION = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)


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
        """Gives up sooner than other requests, which may wait for a large index to load."""
        soon: dict[str, Any] = {"timeout": _TIMEOUT.connect}
        self._make_request("get", "/heartbeat", **soon)

    @override
    def _make_request(self, method: str, path: str, **kwargs: dict[str, Any]) -> Any:
        try:
            try:
                return super()._make_request(method, path, **kwargs)
            except _STALE_CONNECTION:
                # Every request of ours may be repeated, and a restart leaves dead connections.
                return super()._make_request(method, path, **kwargs)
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
            raise ChromaRefusedError(
                f"Chroma at {self._address} refused a request ({str(error)[:300]}). Check its "
                "log and its disk. If this lasts, run `citeloop index --rebuild`."
            ) from error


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
