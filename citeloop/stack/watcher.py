"""Keeps the index in step with the folder, by asking the API for an index job after each change."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.knowledge.folder import scan
from citeloop.logs import configure_logging
from citeloop.settings import Settings, load_settings

logger = logging.getLogger(__name__)

# File events only prompt a look. Network shares send none, so it also looks this often.
_LOOK_SECONDS = 30
_RETRY_SECONDS = 5


def changes(folder: Path) -> Iterator[None]:
    """Yield at once, and then whenever the files that would be indexed differ from last time."""
    seen: object = None
    for _ in _prompts(folder):
        current = _fingerprint(folder)
        if current != seen:
            seen = current
            yield


def _prompts(folder: Path) -> Iterator[object]:
    while True:
        try:
            events = watchfiles.watch(
                folder, watch_filter=None, rust_timeout=1000, yield_on_timeout=True
            )
            looked, identity = float("-inf"), folder.stat().st_ino
            for batch in events:
                if batch or time.monotonic() - looked > _LOOK_SECONDS:
                    yield batch
                    looked = time.monotonic()
                # A folder that was replaced or mounted anew needs a new watch.
                if folder.stat().st_ino != identity:
                    break
        except (OSError, RuntimeError):
            # The folder is gone, or the system has no watches left: fall back on looking.
            yield None
            time.sleep(_RETRY_SECONDS)


def _fingerprint(folder: Path) -> object:
    try:
        found = scan(folder)
    except CiteloopError as error:
        return str(error)
    return hash(frozenset(found.files)), len(found.problems)


def keep_in_step(settings: Settings) -> None:
    """An API that stays unreachable ends the process, and the supervisor tries it again."""
    key = settings.api_key.get_secret_value() if settings.api_key else None
    with Client(settings.url, key) as client:
        for _ in changes(settings.data):
            while (job := client.index()).error and job.error.code == "unavailable":
                time.sleep(_RETRY_SECONDS)
            if job.error:
                logger.warning("The folder was not indexed: %s", job.error.message)


if __name__ == "__main__":
    configure_logging(settings := load_settings())
    keep_in_step(settings)
