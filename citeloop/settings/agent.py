"""The chat model, and the defaults and caps of a query's options."""

from pydantic import Field, SecretStr, field_validator

from citeloop.settings.group import SettingsGroup
from citeloop.settings.places import HttpUrl


class AgentSettings(SettingsGroup):
    """The agent"""

    model: str = "local"
    """`local`, `local:<repository or path>`, `bedrock`, `bedrock:<id or ARN>`, `openai:<name>`."""
    model_url: HttpUrl | None = None
    """The OpenAI-compatible server (ending in `/v1`), or another Bedrock endpoint."""
    model_api_key: SecretStr | None = None
    """The key for the OpenAI-compatible server."""
    tavily_api_key: SecretStr | None = Field(None, validation_alias="TAVILY_API_KEY")
    """Switches `web_search` on. Without it nothing is sent to the web."""
    tavily_url: HttpUrl | None = None
    """Another address for Tavily."""

    @field_validator("model")
    @classmethod
    def _known_provider(cls, value: str) -> str:
        provider, _, name = value.partition(":")
        if provider not in ("local", "bedrock", "openai") or (provider == "openai" and not name):
            raise ValueError(
                "write local, local:<repository or path>, bedrock, bedrock:<id> or openai:<name>"
            )
        return value

    @property
    def model_provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def model_name(self) -> str | None:
        return self.model.partition(":")[2] or None
