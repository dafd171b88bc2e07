"""Loopback ports for the local processes."""

import socket

from citeloop.errors import ConfigurationError

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def is_free(port: int, host: str = LOOPBACK) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError:
        return False
    return True


def require_free(port: int, host: str = LOOPBACK) -> None:
    if not is_free(port, host):
        raise ConfigurationError(
            f"Cannot listen on {host}:{port}: the port is taken, or not open to this user. "
            "Stop the program that uses it, or choose another with --port.",
            code="port_taken",
        )
