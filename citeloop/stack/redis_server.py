"""Finds or installs a Redis server, and configures it to keep every accepted job."""

import json
import shutil
from pathlib import Path

from citeloop.conda import install_once
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.stack.ports import LOOPBACK

_PACKAGE = "valkey-server"


def find_redis(cache: Path, reporter: Reporter = LOG_REPORTER, path: str | None = None) -> Path:
    """The server on `path` or the PATH, or else conda-forge's Valkey, installed into the cache."""
    if found := shutil.which("redis-server", path=path) or shutil.which(_PACKAGE, path=path):
        return Path(found)
    prefix = install_once(
        f"{_PACKAGE} >=8,<10",
        cache / "valkey",
        reporter,
        what="a Redis server",
        remedy="install redis-server, or set CITELOOP_REDIS_URL",
    )
    return prefix / "bin" / _PACKAGE


def redis_command(program: Path, folder: Path, port: int, password: str) -> list[str]:
    """Write the configuration into `folder`: a command line would show the password to all."""
    folder.mkdir(parents=True, exist_ok=True)
    configuration = folder / "redis.conf"
    configuration.touch(mode=0o600)
    configuration.write_text(
        f"bind {LOOPBACK}\nport {port}\nrequirepass {password}\n"
        f"dir {json.dumps(str(folder), ensure_ascii=False)}\n"
        # With everysec, Redis may put off even the write, and kill -9 would lose an accepted job.
        'appendonly yes\nappendfsync always\nsave ""\nmaxmemory-policy noeviction\n',
        encoding="utf-8",
        errors="surrogateescape",
    )
    return [str(program), str(configuration)]
