"""The usual soft limits on open files, 256 and 1,024, are too low for a process of many sockets."""

import contextlib
import resource

_SPARE = 2048


def allow_sockets(count: int) -> None:
    """Raise this process's limit to fit `count` sockets, as far as the system lets it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = count + _SPARE
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
