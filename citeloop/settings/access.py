"""Who may use the service, and how much."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from citeloop.settings.group import CommaList, SettingsGroup, split_commas
from citeloop.settings.places import HttpUrl

_KEY_PAIR = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}:[!-~]+", re.ASCII)
_HOST_NAME = re.compile(r"[a-z0-9_.-]+")
_SAFE_URL = re.compile(r"https://|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/\s*]+")

# Links stay as they are: Kubernetes changes a mounted file by turning one.
_LivePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class AccessSettings(SettingsGroup):
    """Access and limits"""

    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(split_commas)] = []
    """`name:key` pairs that the service accepts. Without any, it listens on loopback alone."""
    read_only_keys: CommaList = []
    """The names of keys that may neither upload, delete nor index documents."""
    access_rules: _LivePath | None = None
    """A TOML file of [who may read which paths](rollout.md). Without it, all read all."""
    oidc_issuer: HttpUrl | None = None
    """The identity provider whose bearer tokens are accepted, beside keys."""
    oidc_audience: CommaList = Field([], validate_default=True)
    """The `aud` that a token must have, or several to choose from."""
    oidc_groups_claim: str = "groups"
    """The claim that lists a person's groups. Dots lead into objects."""
    oidc_name_claim: str = "email"
    """The claim by which the rules name a person. Without it, `sub` does."""
    oidc_client_id: str | None = None
    """The web page's client at the provider. The default is the first audience."""
    oidc_client_secret: SecretStr | None = None
    """That client's secret, unless it is a public client."""
    oidc_scopes: str = "openid email profile"
    """The scopes that the web page asks for."""
    admins: CommaList = []
    """The names and groups that may read usage, feedback and the audit log, which this turns on."""
    audit_retention: float = Field(90 * 86_400, ge=1, le=36_500 * 86_400)
    """Seconds for which the audit log, usage and feedback are kept."""
    daily_token_limit: int = Field(0, ge=0)
    """The tokens that each caller may use in a day (UTC). 0 is no limit."""
    allowed_hosts: CommaList = []
    """The host names, besides loopback, that requests may be addressed to."""
    allowed_origins: CommaList = []
    """The web origins, such as `https://wiki.example.com`, whose pages may call the API."""
    requests_per_minute: int = Field(30_000, ge=0)
    """For each key, over all API processes. 0 is no limit."""
    max_request_bytes: int = Field(1024 * 1024, ge=1)
    """The largest request body. An upload may be as large as `max_file_mb`."""
    max_streams: int = Field(5000, ge=1)
    """The websockets, event streams and waiting requests that one API process holds open."""

    @field_validator("api_keys")
    @classmethod
    def _distinct_pairs(cls, value: list[SecretStr]) -> list[SecretStr]:
        if not all(_KEY_PAIR.fullmatch(pair.get_secret_value()) for pair in value):
            raise ValueError(
                "write name:key pairs with commas between them, in ASCII and without spaces"
            )
        if len(_names_by_key(value)) < len(value):
            raise ValueError("one key stands twice; give each name a key of its own")
        return value

    @field_validator("read_only_keys")
    @classmethod
    def _known_names(cls, value: list[str], info: ValidationInfo) -> list[str]:
        # A misspelt name would leave its key free to write.
        if not set(value) <= set(_names_by_key(info.data.get("api_keys", [])).values()):
            raise ValueError("list only names that stand before a colon in CITELOOP_API_KEYS")
        return value

    @field_validator("oidc_issuer")
    @classmethod
    def _safe_issuer(cls, url: str | None) -> str | None:
        if url and not _SAFE_URL.match(url):
            raise ValueError("write an https address, since its keys decide who gets in")
        return url

    @field_validator("oidc_audience")
    @classmethod
    def _with_issuer(cls, audience: list[str], info: ValidationInfo) -> list[str]:
        if bool(audience) != bool(info.data.get("oidc_issuer")):
            raise ValueError("set it together with CITELOOP_OIDC_ISSUER")
        return audience

    @field_validator("allowed_hosts")
    @classmethod
    def _bare_hosts(cls, value: list[str]) -> list[str]:
        hosts = [host.lower() for host in value]
        if not all(map(_HOST_NAME.fullmatch, hosts)):
            raise ValueError("write names such as citeloop.example.com, with no scheme or port")
        return hosts

    @field_validator("allowed_origins")
    @classmethod
    def _bare_origins(cls, value: list[str]) -> list[str]:
        origins = [origin.lower().rstrip("/") for origin in value]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("write origins such as https://wiki.example.com, with no path")
        return origins

    @property
    def knows_callers(self) -> bool:
        return bool(self.api_keys or self.oidc_issuer)

    @property
    def key_names(self) -> dict[str, str]:
        """Each accepted key, in the clear, with its name."""
        return _names_by_key(self.api_keys)


def _names_by_key(pairs: list[SecretStr]) -> dict[str, str]:
    parts = (pair.get_secret_value().partition(":") for pair in pairs)
    return {key: name for name, _, key in parts}
