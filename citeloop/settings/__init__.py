"""Every setting, from flags, then the environment, then `.env`."""

import difflib
import json
import os
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import SecretStr, ValidationError
from pydantic_core import to_jsonable_python
from pydantic_settings import NoDecode, SettingsError

from citeloop.errors import ConfigurationError
from citeloop.settings.access import AccessSettings
from citeloop.settings.agent import AgentSettings
from citeloop.settings.builtin import BuiltinModelSettings
from citeloop.settings.callbacks import CallbackSettings
from citeloop.settings.embedding import EmbeddingSettings
from citeloop.settings.group import ENV_PREFIX
from citeloop.settings.guardrails import GuardrailSettings
from citeloop.settings.jobs import JobSettings
from citeloop.settings.knowledge import KnowledgeSettings
from citeloop.settings.places import PlaceSettings
from citeloop.settings.reading import ReadingSettings
from citeloop.settings.tables import TableSettings
from citeloop.wording import reason_of

_EXPORTED = (ENV_PREFIX, "ANTHROPIC_API_KEY", "AWS_", "OTEL_", "TAVILY_")


class Settings(
    PlaceSettings,
    AgentSettings,
    BuiltinModelSettings,
    GuardrailSettings,
    EmbeddingSettings,
    ReadingSettings,
    KnowledgeSettings,
    TableSettings,
    JobSettings,
    AccessSettings,
    CallbackSettings,
):
    """One flat, frozen object. The groups exist only to keep each file to one topic."""

    def replace(self, **changes: Any) -> "Settings":
        """A validated copy with `changes`."""
        kept = {name: getattr(self, name) for name in self.model_fields_set}
        return _validate(kept | changes)

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these settings, secrets included."""
        names = self.model_fields_set | {"data", "home", "cache"}
        return {variable_name(name): _as_variable(name, getattr(self, name)) for name in names}


def load_settings(**flags: Any) -> Settings:
    """Read the settings. A flag that is None was not given."""
    _export_dotenv()
    _refuse_misspelt_variables()
    given = {name: value for name, value in flags.items() if value is not None}
    configured = os.environ.get("CITELOOP_MODEL") or "local"
    if str(given.get("model")).startswith("local") and not configured.startswith("local"):
        # These belong to the model that the flag replaces, which may be in a cloud.
        given = {"model_url": None, "model_api_key": None} | given
    return _validate(given)


def variable_name(setting: str) -> str:
    alias = Settings.model_fields[setting].validation_alias
    return alias if isinstance(alias, str) else f"{ENV_PREFIX}{setting.upper()}"


def _validate(values: dict[str, Any]) -> Settings:
    fields = Settings.model_fields
    if unknown := sorted(values.keys() - fields.keys()):
        raise ConfigurationError(
            f"There is no setting {unknown[0]!r}. docs/configuration.md lists them all."
        )
    keyed = {str(fields[name].validation_alias or name): value for name, value in values.items()}
    try:
        return Settings(**keyed)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        subject = variable_name(name) if name in fields else name or "A setting"
        raise ConfigurationError(f"{subject} is not valid: {reason_of(problem)}.") from None
    except SettingsError as error:
        named = (variable_name(name) for name in fields if f'"{name}"' in str(error))
        raise ConfigurationError(
            f"{next(named, 'A setting')} must be written as JSON, with its names in double quotes."
        ) from None


def _as_variable(name: str, value: object) -> str:
    if value is None or isinstance(value, str | Path):
        return str(value or "")
    plain = to_jsonable_python(_reveal(value))
    if isinstance(plain, str):
        return plain
    if isinstance(plain, list) and NoDecode in Settings.model_fields[name].metadata:
        # An empty variable counts as unset, which would bring the default back.
        return ",".join(plain) or ","
    return json.dumps(plain)


def _reveal(value: object) -> object:
    if isinstance(value, list):
        return [_reveal(item) for item in value]
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def _export_dotenv() -> None:
    """Export, since libraries read their own variables. Other programs' entries are left alone."""
    try:
        entries = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(
            f"Cannot read .env ({error}). Save it as UTF-8, readable by this user."
        ) from None
    for name, value in entries.items():
        if value and name.startswith(_EXPORTED):
            os.environ.setdefault(name, value)


def _refuse_misspelt_variables() -> None:
    """Only near misses count: Kubernetes, for one, sets unrelated names with our prefix."""
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix(ENV_PREFIX)
        if name == variable or variable in map(variable_name, Settings.model_fields):
            continue
        if close := difflib.get_close_matches(name, known, n=1, cutoff=0.8):
            raise ConfigurationError(
                f"{variable} is not a setting. Did you mean {variable_name(close[0].lower())}?"
            )
