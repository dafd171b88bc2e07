"""The Python client of a Citeloop service."""

from citeloop.client.asynchronous import AsyncClient
from citeloop.client.blocking import Client

__all__ = ["AsyncClient", "Client"]
