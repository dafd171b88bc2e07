"""Loopback ports for the local processes."""

import contextlib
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


def reserve(port: int) -> socket.socket | None:
    """Keep other stacks off a free port until the result is closed. None if it cannot be had.

    A part listens seconds after its port is chosen. The UDP port of the same number stands for
    it meanwhile: only one process can bind that, and it does not hinder the listener.
    """
    reservation = socket.socket(type=socket.SOCK_DGRAM)
    with contextlib.suppress(OSError):
        reservation.bind((LOOPBACK, port))
        if is_free(port):
            return reservation
    reservation.close()
    return None


def require_free(port: int, host: str = LOOPBACK, *, flag: str = "--port") -> None:
    if not is_free(port, host):
        raise ConfigurationError(
            f"Cannot listen on {host}:{port}: the port is taken, or not open to this user. "
            f"Stop the program that uses it, or choose another with {flag}.",
            code="port_taken",
        )
