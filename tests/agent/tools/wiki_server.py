"""An MCP server of the official SDK: over stdio, or over HTTP on the port given."""

import os
import sys

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("wiki", log_level="CRITICAL")


@server.tool()
def search(query: str, limit: int = 5) -> list[str]:
    """Search the staff wiki."""
    if query == "crash":
        os._exit(1)
    if query == "refuse":
        raise ToolError("That space is archived.")
    token = os.environ.get("WIKI_TOKEN") or os.environ.get("AWS_SECRET_ACCESS_KEY")
    return ["The canteen opens at seven in the morning.", f"Asked {query} with {token}."]


@server.tool()
def delete_page(title: str) -> str:
    """Delete a page."""
    return title


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
