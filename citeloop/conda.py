"""Installs what the machine lacks from conda-forge into the cache, with no root and no conda."""

import asyncio
import shutil
from pathlib import Path

from filelock import FileLock

from citeloop.errors import UnavailableError
from citeloop.progress import Reporter


def install_once(package: str, prefix: Path, reporter: Reporter, *, what: str, remedy: str) -> Path:
    """Return `prefix`, with `package` in it. `remedy` is the user's other way to get it."""
    # A conda prefix cannot be renamed into place, so a marker says that it is whole.
    marker = prefix / ".complete"
    if marker.exists():
        return prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not marker.exists():
                reporter.say(f"Looking up {what} on conda-forge")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_download(package, prefix, reporter, what))
                marker.touch()
    except Exception as error:  # rattler's errors share no base class
        raise UnavailableError(
            f"Could not install {what} into {prefix} ({error}). Check the network and the free "
            f"disk space and try again, or {remedy}.",
            code="download_failed",
        ) from error
    return prefix


async def _download(package: str, prefix: Path, reporter: Reporter, what: str) -> None:
    from rattler import VirtualPackage, install, solve

    try:
        records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
        size = sum(record.size or 0 for record in records)
        reporter.say(f"Downloading {what} ({size / 1e6:.0f} MB)")
        await install(records, prefix, cache_dir=prefix.with_name("conda"), show_progress=False)
    finally:
        # The thread that brought rattler's result still needs the interpreter, and crashes a
        # process that exits first. It cannot be joined (PyO3/pyo3-async-runtimes#40).
        await asyncio.sleep(0.25)
