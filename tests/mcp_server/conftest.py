import os
import sys

import pytest
from mcp import StdioServerParameters

from citeloop.knowledge.sync import sync_folder
from mcp_server.client_config import client_config

COMMAND = [sys.executable, "-P", "-m", "citeloop"]
DOCUMENTS = {
    "leave.md": "# Leave\n\nStaff get 31 days of paid holiday each year.",
    "finance/invoices 100% [café].txt": "Invoice INV-2024-117 was for bronze pins.",
    "long.txt": "".join(f"Line {number} of the harbour log.\n" for number in range(400)).strip(),
}


def write_documents(folder, documents):
    for path, text in documents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def as_a_desktop_client_launches_it(settings, directory=os.sep):
    """The SDK passes on little more than HOME and PATH, as such clients do."""
    launch = client_config(settings)["mcpServers"]["citeloop"]
    return StdioServerParameters(**launch, cwd=directory)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.fixture(scope="package")
def indexed(make_settings, chroma_url):
    settings = make_settings(chroma_url=chroma_url)
    write_documents(settings.data, DOCUMENTS | {"blank.txt": ""})
    sync_folder(settings)
    return settings
