"""The chat model, and the defaults and caps of a query's options."""

import re

from pydantic import Field, JsonValue, SecretStr, ValidationInfo, field_validator

from citeloop.errors import ConfigurationError, InvalidInputError
from citeloop.schemas import Prompt, QueryOptions, VectorSearchMode
from citeloop.settings.group import CommaList, SettingsGroup
from citeloop.settings.mcp_servers import mcp_tool_name, read_mcp_servers
from citeloop.settings.places import AbsolutePath, HttpUrl

# In the order of preference that the system prompt gives.
STANDARD_TOOLS = (
    "vector_search",
    "file_search",
    "file_read",
    "table_query",
    "ask_each",
    "web_search",
)
COLLECTION_TOOLS = ("table_query", "ask_each")
"""Too hard for the built-in model. A user's own tool of such a name takes its place."""

_PROVIDERS = ("local", "anthropic", "bedrock", "openai")
# The loop writes these fields of a request, and depends on them.
_OWN_FIELDS = ("input", "messages", "model", "modelId", "stream", "system", "toolConfig", "tools")
_TOOL_REFERENCE = re.compile(r"[\w.]+:[A-Za-z_][A-Za-z0-9_]{0,63}")


class AgentSettings(SettingsGroup):
    """The agent"""

    model: str = "local"
    """`local`, `anthropic` or `bedrock`, each alone or with `:<name>`, or `openai:<name>`. See \
[providers](providers.md)."""
    model_url: HttpUrl | None = None
    """The OpenAI-compatible server (ending in `/v1`), or another address for Claude."""
    model_api_key: SecretStr | None = None
    """The key for that server. For Anthropic, `ANTHROPIC_API_KEY` will do."""
    model_options: dict[str, JsonValue] = {}
    """A JSON object of further fields for each request to the provider. `null` removes a field."""
    context_window: int = Field(32_768, ge=1024)
    """The tokens that the model can read. Unset: what its server tells, or 200,000 for Claude."""
    max_output_tokens: int = Field(4096, ge=16)
    """The most tokens in one reply. Unset, it is 16,384 for a model that is known to think."""
    model_patience: float = Field(20, ge=0, allow_inf_nan=False)
    """Seconds to retry a model that is down. One that only throttles gets four times as long."""
    tavily_api_key: SecretStr | None = Field(None, validation_alias="TAVILY_API_KEY")
    """Switches `web_search` on. Without it nothing is sent to the web."""
    tavily_url: HttpUrl | None = None
    """Another address for Tavily."""
    tools: CommaList = Field(list(STANDARD_TOOLS))
    """The standard tools on offer. A query can choose among them, and cannot add to them."""
    custom_tools: CommaList = Field([])
    """Functions of your own to offer as tools, each as `module:name`."""
    mcp_servers: AbsolutePath | None = None
    """A JSON file of [MCP servers](integrations.md#other-mcp-servers) whose tools to offer."""
    max_iterations: int = Field(10, ge=1)
    """The steps of a run, before its last attempt. The built-in model's default is lower."""
    max_iterations_cap: int = Field(50, ge=1)
    """The highest `max_iterations` that a query may ask for."""
    timeout: float = Field(600, gt=0, allow_inf_nan=False)
    """The seconds that a run may take."""
    timeout_cap: float = Field(3600, gt=0, allow_inf_nan=False)
    """The highest `timeout` that a query may ask for."""
    token_budget: int = Field(400_000, ge=1)
    """The tokens that one run may use, input and output together."""
    reflection_interval: int = Field(3, ge=1)
    """The steps between reflections."""
    confidence_threshold: float = Field(0.7, ge=0, le=1)
    """The confidence that an answer needs."""
    judge: bool = True
    """A chat model reads each draft against its evidence. Off, as it is by default for the \
built-in model, a local model does, with no extra call."""
    judge_model: str | None = None
    """Another model of the same provider as judge, by its name. The built-in model ignores it."""
    temperature: float = Field(0.7, ge=0, le=2)
    """The model's temperature. The built-in model's default is 0."""
    vector_search_mode: VectorSearchMode = "synthesize"
    """`passages` leaves the synthesis out, and is the built-in model's default."""
    system_prompt: Prompt | None = None
    """Replaces the agent's role and tone. The rules on evidence stay."""
    reasoning_prompt: Prompt | None = None
    """Replaces the advice on how to work towards an answer."""
    memory: bool = True
    """Keep the cited findings of answered questions, and recall them in other threads."""

    @field_validator("model")
    @classmethod
    def _known_provider(cls, value: str) -> str:
        provider, _, name = value.partition(":")
        if provider not in _PROVIDERS or (provider == "openai" and not name):
            raise ValueError(
                "write local, local:<repository or path>, anthropic, anthropic:<name>, bedrock, "
                "bedrock:<id> or openai:<name>"
            )
        return value

    @field_validator("model_options")
    @classmethod
    def _further_fields(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if own := [name for name in _OWN_FIELDS if name in options]:
            raise ValueError(f"leave out {own[0]}, which Citeloop writes itself")
        return options

    @field_validator("judge_model")
    @classmethod
    def _same_provider(cls, value: str | None, info: ValidationInfo) -> str | None:
        own = info.data.get("model", "local").partition(":")[0]
        provider, _, name = (value or "").partition(":")
        if own != "local" and provider in _PROVIDERS and not (provider == own and name):
            raise ValueError(f"name a model of the provider in CITELOOP_MODEL, as {own}:<name>")
        return value

    @field_validator("tools")
    @classmethod
    def _standard_tools(cls, names: list[str]) -> list[str]:
        if not set(names) <= set(STANDARD_TOOLS):
            raise ValueError(f"choose among {', '.join(STANDARD_TOOLS)}")
        return names

    @field_validator("custom_tools")
    @classmethod
    def _tool_references(cls, references: list[str]) -> list[str]:
        if not all(map(_TOOL_REFERENCE.fullmatch, references)):
            raise ValueError("write each as module:name, with commas between them")
        names = [*{*STANDARD_TOOLS} - {*COLLECTION_TOOLS}, *map(_function_name, references)]
        if len(set(names)) < len(names):
            raise ValueError("give each tool a name that no other tool has")
        return references

    def check_options(self, options: QueryOptions | None) -> None:
        """Refuse options that go past a cap, or that name a tool which is not on offer."""
        if options is None:
            return
        for name, asked, cap in (
            ("max_iterations", options.max_iterations, self.max_iterations_cap),
            ("timeout", options.timeout, self.timeout_cap),
        ):
            if asked and asked > (highest := max(cap, getattr(self, name))):
                raise InvalidInputError(
                    f"The option {name} is over this service's cap. Ask for {highest:g} or less.",
                    code="option_over_cap",
                )
        offered = self.tool_names if options.tools else []
        if unknown := [name for name in options.tools or () if name not in offered]:
            raise InvalidInputError(
                f"This service has no tool {unknown[0]!r}. Choose among: {', '.join(offered)}.",
                code="unknown_tool",
            )

    @property
    def tool_names(self) -> list[str]:
        own = [*map(_function_name, self.custom_tools)]
        standard = [name for name in STANDARD_TOOLS if name in self.tools and name not in own]
        servers = read_mcp_servers(self.mcp_servers).items()
        outside = [mcp_tool_name(name, tool) for name, entry in servers for tool in entry.tools]
        names = [*standard, *own, *outside]
        if twice := {name for name in outside if [*STANDARD_TOOLS, *names].count(name) > 1}:
            raise ConfigurationError(
                f"Two tools are named {min(twice)}. Rename a server in CITELOOP_MCP_SERVERS."
            )
        return names

    @property
    def model_provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def model_name(self) -> str | None:
        return self.model.partition(":")[2] or None

    @property
    def judging_model(self) -> str:
        """The model that judges, written as `model` is."""
        if not self.judge_model or self.model_provider == "local":
            return self.model
        prefix = f"{self.model_provider}:"
        return prefix + self.judge_model.removeprefix(prefix)


def _function_name(reference: str) -> str:
    return reference.partition(":")[2]
