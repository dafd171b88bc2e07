"""Whom the service may call when a job ends."""

import re

from pydantic import Field, SecretStr, field_validator

from citeloop.settings.group import CommaList, SettingsGroup

_HOST = re.compile(r"([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")


class CallbackSettings(SettingsGroup):
    """Callbacks"""

    webhook_secret: SecretStr | None = None
    """Signs [callbacks](integrations.md#callbacks): `whsec_` and a key in Base64."""
    webhook_hosts: CommaList = []
    """The only hosts that a `callback_url` may name, each with or without a port."""
    webhook_patience: float = Field(86_400, ge=0, le=30 * 86_400)
    """Seconds after a job's end for which its callback is tried again."""

    @field_validator("webhook_secret")
    @classmethod
    def _base64(cls, secret: SecretStr | None) -> SecretStr | None:
        key = secret.get_secret_value().removeprefix("whsec_").rstrip("=") if secret else ""
        if secret and (not re.fullmatch(r"[A-Za-z0-9+/]{16,}", key) or len(key) % 4 == 1):
            raise ValueError("write whsec_ and then the output of `openssl rand -base64 32`")
        return secret

    @field_validator("webhook_hosts")
    @classmethod
    def _bare_receivers(cls, value: list[str]) -> list[str]:
        hosts = [host.lower() for host in value]
        if not all(map(_HOST.fullmatch, hosts)):
            raise ValueError("write hosts such as hooks.example.com or 10.0.0.5:8080, no scheme")
        return hosts
