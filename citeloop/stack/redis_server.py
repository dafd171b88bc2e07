"""Finds or installs a Redis server, and configures it to keep every accepted job."""

import asyncio
import json
import shutil
from pathlib import Path

from filelock import FileLock

from citeloop.errors import UnavailableError
from citeloop.progress import LOG_REPORTER, Reporter

_PACKAGE = "valkey-server"


def find_redis(cache: Path, reporter: Reporter = LOG_REPORTER, path: str | None = None) -> Path:
    """The server on `path` or the PATH, or else conda-forge's Valkey, installed into the cache."""
    if found := shutil.which("redis-server", path=path) or shutil.which(_PACKAGE, path=path):
        return Path(found)
    prefix = cache / "valkey"
    # A conda prefix cannot be renamed into place, so a marker says that it is whole.
    marker = prefix / ".complete"
    if not marker.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "valkey.lock"):
            if not marker.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _install(prefix, reporter)
                marker.touch()
    return prefix / "bin" / _PACKAGE


def redis_command(program: Path, folder: Path, port: int, password: str) -> list[str]:
    """Write the configuration into `folder`: a command line would show the password to all."""
    folder.mkdir(parents=True, exist_ok=True)
    configuration = folder / "redis.conf"
    configuration.touch(mode=0o600)
    configuration.write_text(
        f"bind 127.0.0.1\nport {port}\nrequirepass {password}\n"
        f"dir {json.dumps(str(folder), ensure_ascii=False)}\n"
        # With everysec, Redis may put off even the write, and kill -9 would lose an accepted job.
        'appendonly yes\nappendfsync always\nsave ""\nmaxmemory-policy noeviction\n',
        encoding="utf-8",
        errors="surrogateescape",
    )
    return [str(program), str(configuration)]


def _install(prefix: Path, reporter: Reporter) -> None:
    from rattler import VirtualPackage, install, solve

    async def download() -> None:
        records = await solve(
            ["conda-forge"], [f"{_PACKAGE} >=8,<10"], virtual_packages=VirtualPackage.detect()
        )
        size = sum(record.size or 0 for record in records)
        reporter.say(f"Downloading Valkey, a Redis server ({size / 1e6:.0f} MB)")
        await install(records, prefix, cache_dir=prefix.with_name("conda"), show_progress=False)

    reporter.say("No Redis server is on the PATH: looking up conda-forge's Valkey")
    try:
        asyncio.run(download())
    except Exception as error:  # rattler's errors share no base class
        raise UnavailableError(
            f"Could not install a Redis server into {prefix} ({error}). Check the network and the "
            "free disk space and try again, or install redis-server, or set CITELOOP_REDIS_URL.",
            code="download_failed",
        ) from error
