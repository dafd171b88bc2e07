"""Downloads from the Hugging Face hub into its ordinary cache.

The hub's client retries for minutes when it is offline and only warns of a full disk, so every
download starts with quick questions of our own. The client is imported on first use.
"""

import contextlib
import errno
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citeloop.errors import ConfigurationError, UnavailableError
from citeloop.progress import LOG_REPORTER, Reporter

TIMEOUT_SECONDS = 15
REFUSALS = (401, 403, 404)
MIN_ANNOUNCED_BYTES = 1_000_000
ABANDONED_SECONDS = 600


class HubRefusedError(ConfigurationError):
    """The hub answered, and will not give this repository or file."""

    code = "model_refused"


@dataclass(frozen=True)
class CachedFiles:
    folder: Path
    revision: str


def fetch(
    repository: str,
    files: Sequence[str],
    *,
    revision: str | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> CachedFiles:
    """The folder that holds `files`, all of one commit. No network is used once they are there."""
    with _clear_errors(repository):
        if _missing(repository, files, revision):
            return _download(repository, files, revision, reporter)
        return _folder_of(files[0], _cached(repository, files[0], revision))


def list_files(repository: str) -> list[str]:
    """Always asks the hub. A mirror may list a file that it then refuses."""
    from huggingface_hub import HfApi

    with _clear_errors(repository):
        siblings = HfApi().model_info(repository, timeout=TIMEOUT_SECONDS).siblings or []
    return [sibling.rfilename for sibling in siblings]


def cached_revision(repository: str) -> str | None:
    """The commit that the main branch was at when it was last fetched."""
    from huggingface_hub import errors, resolve_revision

    try:
        return resolve_revision(repository, local_files_only=True).resolved
    except errors.RevisionResolutionError:
        return None


def _cached(repository: str, file: str, revision: str | None) -> str:
    """The file's path in the cache, or nothing."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file, revision=revision)
    return path if isinstance(path, str) else ""


def _folder_of(file: str, path: str) -> CachedFiles:
    folder = Path(path).parents[file.count("/")]
    return CachedFiles(folder, revision=folder.name)


def _missing(repository: str, files: Sequence[str], revision: str | None) -> list[str]:
    return [file for file in files if not _cached(repository, file, revision)]


def _commit_and_size(repository: str, file: str, revision: str | None) -> tuple[str, int]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(repository, file, revision=revision)
    metadata = get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS)
    if not metadata.commit_hash:
        raise OSError("what answered is not a Hugging Face hub")
    return metadata.commit_hash, metadata.size or 0


def _download(
    repository: str, files: Sequence[str], revision: str | None, reporter: Reporter
) -> CachedFiles:
    from huggingface_hub import hf_hub_download

    commit, _ = _commit_and_size(repository, files[0], revision)
    missing = _missing(repository, files, commit)
    total, done = sum(_commit_and_size(repository, file, commit)[1] for file in missing), 0
    _make_room(repository, total)
    announced = total >= MIN_ANNOUNCED_BYTES
    task = f"Downloading {repository}"

    def count(received: int) -> None:
        nonlocal done
        done += received
        if announced and done < total:
            reporter.advance(task, done, total)

    if announced:
        reporter.say(f"{task} ({_megabytes(total)}), once.")
        count(0)
    for file in files:
        path = hf_hub_download(repository, file, revision=revision, tqdm_class=_counting_bar(count))
        # Asked for the branch, the client notes its commit for later starts. A branch can move,
        # so the other files come from that commit.
        revision = (cached := _folder_of(file, path)).revision
    if announced:
        reporter.advance(task, total, total)
    return cached


def _make_room(repository: str, needed: int) -> None:
    cache = _cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    # The client neither resumes nor removes what a killed process left.
    for leftover in cache.glob(f"models--{repository.replace('/', '--')}/blobs/*.incomplete"):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - leftover.stat().st_mtime > ABANDONED_SECONDS:
                leftover.unlink()
    if (free := shutil.disk_usage(cache).free) < needed:
        raise OSError(errno.ENOSPC, f"it needs {_megabytes(needed)}; {_megabytes(free)} is free")


def _cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _counting_bar(count: Callable[[int], None]) -> Any:
    """A progress bar that draws nothing: the client reports progress in no other way."""
    from huggingface_hub.utils.tqdm import tqdm

    class CountingBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            count(int(n or 0))

        def update_transfer(self, *_: object, **__: object) -> None:
            """Without these two, Xet opens a second bar and every byte is counted twice."""

        set_transfer_postfix_str = update_transfer

    return CountingBar


@contextlib.contextmanager
def _clear_errors(repository: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError

    try:
        yield
    except HFValidationError as error:
        raise ConfigurationError(
            f"{repository!r} is neither a folder nor a Hugging Face repository. "
            "Write an existing path, or a name such as owner/model."
        ) from error
    except Exception as error:
        # Broad, since the client's transports (two httpx versions and Xet) share no base class.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in REFUSALS:
            raise HubRefusedError(
                f"The Hugging Face hub refused {repository} (HTTP {status}). "
                "Check the name, and set HF_TOKEN if the model is private or gated."
            ) from error
        raise _download_failed(repository, error, status) from error


def _download_failed(repository: str, error: Exception, status: int | None) -> UnavailableError:
    disk_faults = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENOTDIR)
    if isinstance(error, OSError) and error.errno in disk_faults:
        message = (
            f"Cannot save {repository} in {_cache_folder()}: {error.strerror}. "
            "Free some space there, or set HF_HOME to another folder."
        )
    else:
        cause = f"HTTP {status}" if status else str(error).partition("\n")[0].rstrip(".")
        message = (
            f"Cannot download {repository} ({cause or type(error).__name__}). Check the "
            "connection, or set HF_ENDPOINT to a mirror, and try again. Finished files are kept."
        )
    return UnavailableError(message, code="download_failed")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
