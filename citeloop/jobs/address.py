"""Reads CITELOOP_REDIS_URL, once. Kombu's own parser would take its options differently."""

from typing import Any
from urllib.parse import quote

from redis.asyncio.connection import ConnectionPool, SSLConnection, parse_url
from redis.exceptions import RedisError

from citeloop.errors import ConfigurationError
from citeloop.settings import Settings


class RedisAddress:
    def __init__(self, settings: Settings) -> None:
        if not settings.redis_url:
            raise ConfigurationError(
                "No Redis server is set. Set CITELOOP_REDIS_URL, or run `citeloop up`."
            )
        try:
            options: dict[str, Any] = dict(parse_url(settings.redis_url))
            if demand := options.get("ssl_cert_reqs"):
                # Celery's manual, and so many hosts' own, write CERT_REQUIRED.
                options["ssl_cert_reqs"] = demand.lower().removeprefix("cert_")
            # This opens nothing. Only here does the driver check the options.
            ConnectionPool(**options).make_connection()  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, RedisError):
            # The driver's own message could quote a part of the password.
            raise ConfigurationError(
                "CITELOOP_REDIS_URL has a port or an option that is not valid. Write an address "
                "such as redis://:password@127.0.0.1:6379/0, with the password percent-encoded."
            ) from None
        self.options = options
        """The arguments of redis-py's connections."""

    def __str__(self) -> str:
        """Without the password."""
        host = self.options.get("host", "localhost")
        return f"{f'[{host}]' if ':' in host else host}:{self.options.get('port', 6379)}"

    @property
    def tls(self) -> dict[str, Any] | None:
        if self.options.get("connection_class") is not SSLConnection:
            return None
        given = {name: value for name, value in self.options.items() if name.startswith("ssl_")}
        return {"ssl_cert_reqs": "required"} | given

    @property
    def plain_url(self) -> str:
        """With no options, so that every parser reads it alike."""
        user, password = (quote(self.options.get(n, ""), safe="") for n in ("username", "password"))
        login = f"{user}:{password}@" if user or password else ""
        return f"{'rediss' if self.tls else 'redis'}://{login}{self}/{self.options.get('db', 0)}"
