"""The Python client as Citeloop's own programs use it."""

import contextlib
from collections.abc import Iterator, Sequence

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.schemas import AnyJob
from citeloop.settings import Settings


def client_of(settings: Settings, **options: float) -> Client:
    key = settings.api_key.get_secret_value() if settings.api_key else None
    return Client(settings.url, key, **options)


@contextlib.contextmanager
def cancel_if_interrupted(client: Client, jobs: Sequence[AnyJob]) -> Iterator[None]:
    """After Ctrl-C or a closed pipe, a job would otherwise go on at the stack's next start."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, BrokenPipeError):
        with contextlib.suppress(CiteloopError):
            for job in jobs:
                client.cancel(job)
        raise
