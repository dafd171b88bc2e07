"""The file that CITELOOP_MCP_SERVERS names, in the `mcpServers` shape of desktop clients."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    Field,
    ValidationError,
    model_validator,
)

from citeloop.errors import ConfigurationError
from citeloop.wording import reason_of

_VARIABLE = re.compile(r"\$\{(\w+)\}")

# `${NAME}` keeps a secret out of the file.
_Expanded = Annotated[
    str, AfterValidator(lambda text: _VARIABLE.sub(lambda m: os.environ.get(m[1], m[0]), text))
]


class McpServerEntry(BaseModel):
    command: str | None = None
    args: list[_Expanded] = []
    env: dict[str, _Expanded] = {}
    cwd: str | None = None
    url: _Expanded | None = None
    headers: dict[str, _Expanded] = {}
    type: str | None = None
    tools: list[str] = Field([], validation_alias=AliasChoices("tools", "allowedTools"))

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give it either a command or a url")
        if not self.tools or "*" in self.tools:
            raise ValueError('name each tool that the agent may call, as "tools": ["search"]')
        return self


class _ServersFile(BaseModel):
    servers: dict[str, McpServerEntry] = Field(alias="mcpServers")


@cache
def read_mcp_servers(file: Path | None) -> dict[str, McpServerEntry]:
    try:
        return _ServersFile.model_validate_json(file.read_bytes()).servers if file else {}
    except OSError as error:
        cause = f"It cannot be read ({error.strerror})"
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'])) or 'It'} is not valid: {reason_of(problem)}"
    raise ConfigurationError(f"Mend {file}, which CITELOOP_MCP_SERVERS names. {cause}.")


def mcp_tool_name(server: str, tool: str) -> str:
    """As the model sees it. Providers take few signs in a name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")[-64:]
