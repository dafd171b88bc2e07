"""The MCP server, a read-only view of the knowledge base. Private."""
