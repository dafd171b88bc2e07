"""Where the folder, the state and the servers are."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, field_validator

from citeloop.settings.group import SettingsGroup


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write an address such as http://127.0.0.1:8000")
    return value.rstrip("/")


def _absolute(path: Path) -> Path:
    try:
        return path.expanduser().resolve()
    except (RuntimeError, OSError) as error:
        raise ValueError(f"{str(error).rstrip('.')}; write the folder's whole path") from None


HttpUrl = Annotated[str, AfterValidator(_http_url)]
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]


class PlaceSettings(SettingsGroup):
    """Folders and servers"""

    data: AbsolutePath = Path("data")
    """The folder of documents. Each folder has a knowledge base of its own."""
    home: AbsolutePath = Field(default_factory=lambda: platformdirs.user_data_path("citeloop"))
    """Where state is kept. The default is the platform's user data folder."""
    cache: AbsolutePath = Field(default_factory=lambda: platformdirs.user_cache_path("citeloop"))
    """Where downloads are kept. The default is the platform's user cache folder."""
    knowledge_base: str = Field("default", pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")
    """Prefixes collections, Redis keys and queues. The local stack derives it from the folder."""
    url: HttpUrl | None = None
    """A remote service, which commands then use instead of the local stack."""
    api_key: SecretStr | None = None
    """The key that commands send."""
    redis_url: str | None = Field(None, repr=False)
    """Use this Redis server instead of starting one."""
    chroma_url: HttpUrl | None = Field(None, repr=False)
    """Use this Chroma server instead of starting one."""
    host: str = "127.0.0.1"
    """The address that a single-role command listens on."""
    port: int | None = Field(None, ge=1, le=65535)
    """The port of the API under `up`, or the one that a single-role command listens on."""
    ui_port: int | None = Field(None, ge=1, le=65535)
    """The port of the web page under `up`."""

    @field_validator("port", "ui_port", mode="before")
    @classmethod
    def _not_a_service_link(cls, value: object) -> object:
        # Kubernetes sets CITELOOP_PORT=tcp://... in every pod beside a Service named citeloop.
        return None if str(value).startswith("tcp://") else value

    @field_validator("redis_url")
    @classmethod
    def _redis_scheme(cls, value: str | None) -> str | None:
        if value and urlsplit(value).scheme not in ("redis", "rediss"):
            raise ValueError("write an address such as redis://127.0.0.1:6379/0")
        return value
