"""Keeps the index in step with the folder, by asking the API for index jobs."""

import logging
import math
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

import watchfiles

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.knowledge.sources.folder import FileStat, scan
from citeloop.logs import configure_logging
from citeloop.schemas import IndexJob
from citeloop.settings import load_settings
from citeloop.stack.clients import cancel_if_interrupted, client_of

logger = logging.getLogger(__name__)

# File events only prompt a look. Network shares send none, so it also looks this often.
_LOOK_SECONDS = 30
_FIRST_RETRY_SECONDS = 2
_LAST_RETRY_SECONDS = 300
_MOST_PATHS = 1000


def keep_in_step(
    client: Client, folder: Path, paths: Sequence[str] | None = None
) -> Generator[IndexJob]:
    """Sync now, after each change, and again after a failure. Yields each job as it ends."""
    seen: frozenset[FileStat] | None = None
    running: list[IndexJob] = []
    sync_at, pause = 0.0, _FIRST_RETRY_SECONDS
    with cancel_if_interrupted(client, running):
        for worth_a_look in _ticks(folder):
            files = _files(folder, paths) if worth_a_look else seen
            if time.monotonic() >= sync_at:
                running.append(client.index(paths=paths, wait=False))
                sync_at = math.inf
            elif files != seen:
                # Beside a long job, a whole sync would take on that job's files a second time.
                only = _changed_paths(seen, files) if running else None
                running.append(client.index(paths=only or paths, wait=False))
            seen = files
            for job in _take_finished(client, running):
                if job.status == "failed":
                    sync_at, pause = time.monotonic() + pause, min(2 * pause, _LAST_RETRY_SECONDS)
                else:
                    pause = _FIRST_RETRY_SECONDS
                yield job


def _take_finished(client: Client, running: list[IndexJob]) -> Iterator[IndexJob]:
    for job in list(running):
        if isinstance(current := client.job(job), IndexJob) and current.finished:
            running.remove(job)
            yield current


def _ticks(folder: Path) -> Iterator[bool]:
    """Yield twice a second or so: whether the folder may have changed."""
    while True:
        try:
            looked, identity = -math.inf, folder.stat().st_ino
            for events in watchfiles.watch(
                folder, watch_filter=None, rust_timeout=500, yield_on_timeout=True
            ):
                if due := bool(events) or time.monotonic() - looked > _LOOK_SECONDS:
                    looked = time.monotonic()
                yield due
                # A folder that was replaced or mounted anew needs a new watch.
                if folder.stat().st_ino != identity:
                    break
        except (OSError, RuntimeError):
            # The folder is gone, or the system has no watches left: fall back on looking.
            yield True
            time.sleep(5)


def _files(folder: Path, paths: Sequence[str] | None) -> frozenset[FileStat] | None:
    """None if the folder cannot be read. The sync that this prompts gives the reason."""
    try:
        return frozenset(scan(folder, paths).files)
    except CiteloopError:
        return None


def _changed_paths(
    before: frozenset[FileStat] | None, after: frozenset[FileStat] | None
) -> list[str] | None:
    if not before or not after:
        return None
    changed = sorted({file.path for file in before ^ after})
    return changed if len(changed) <= _MOST_PATHS else None


def main() -> None:
    """If the API stays out of reach this ends, and the supervisor starts it again."""
    configure_logging(settings := load_settings())
    with client_of(settings) as client:
        for job in keep_in_step(client, settings.data):
            if job.error:
                logger.warning("The folder was not indexed: %s", job.error.message)


if __name__ == "__main__":
    main()
