"""The read-only tools. Their docstrings are what the client's model is shown."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from citeloop.errors import CiteloopError
from citeloop.knowledge.paths import clean_path, clean_paths
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import (
    Date,
    Document,
    DocumentText,
    IndexState,
    Matches,
    Page,
    Paths,
    Question,
    SearchMode,
    SearchResults,
    TableInfo,
    TableResult,
)
from mcp_server.knowledge import LazyKnowledge

_READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)

Offset = Annotated[int, Field(ge=0, description="To read on, pass the last `next_offset`.")]
ShortText = Annotated[str, Field(max_length=8192)]


# The titles name the tools' output schemas, which clients may have generated code from.
class DocumentRange(DocumentText, title="Reading"):
    next_offset: int | None
    """Where the document goes on. Null at its end."""
    index: IndexState


class DocumentListing(Page[Document], title="Listing"):
    index: IndexState


class DocumentTools:
    """Synchronous: the SDK runs each call on a thread."""

    def __init__(self, knowledge: LazyKnowledge) -> None:
        self._knowledge = knowledge

    def register(self, server: MCPServer) -> None:
        titles: dict[str, Callable[..., object]] = {
            "Search the documents": self.search_documents,
            "Find exact text": self.grep_documents,
            "Read a document": self.read_document,
            "List the documents": self.list_documents,
            "List the tables": self.list_tables,
            "Query the tables": self.query_tables,
        }
        for title, method in titles.items():
            tool, description = _as_tool_error()(method), inspect.getdoc(method)
            server.add_tool(tool, title=title, description=description, annotations=_READ_ONLY)

    def search_documents(
        self,
        query: Question,
        k: Annotated[int, Field(ge=1, le=100, description="How many passages.")] = 5,
        mode: SearchMode = "hybrid",
        paths: Paths | None = None,
        after: Annotated[Date | None, Field(description="Documents of this day or later.")] = None,
        before: Annotated[Date | None, Field(description="Documents of an earlier day.")] = None,
    ) -> SearchResults:
        """Find the passages that best match a question or a topic. Start here.

        Passages are verbatim, best first, each with its path and its cosine `similarity` to the
        query. The nearest are returned even when none is relevant, so judge them by their text.
        `hybrid` ranks by meaning and by keywords; `vector` and `keyword` by one of them. Name
        the document in the query, if you can: its path, title and date count.
        """
        paths = clean_paths(paths)
        found = self._knowledge.call_if_indexed(
            lambda view: view.search(query, k, mode, paths, after, before)
        )
        self._knowledge.audit("searched", [passage.path for passage in found.results], query)
        return found

    def grep_documents(
        self, pattern: Question, paths: Paths | None = None, offset: Offset = 0
    ) -> Matches:
        """Find every line that matches a regular expression, ignoring case.

        Use it for codes, names and counts. A pattern that does not compile, or finds nothing, is
        tried as plain text. Gives 20 matches at a time, with the totals.
        """
        paths = clean_paths(paths)
        found = self._knowledge.call_if_indexed(lambda view: view.grep(pattern, paths, offset))
        self._knowledge.audit("searched", [match.path for match in found.matches], pattern)
        return found

    def read_document(
        self,
        path: ShortText,
        offset: Offset = 0,
        page: Annotated[int | None, Field(ge=1, description="Of a PDF or of slides.")] = None,
    ) -> DocumentRange:
        """Read a document's text, 8,000 characters at a time.

        To see a passage in its context, pass its `path` and an `offset` before its `start`.
        """

        def read(view: KnowledgeView) -> DocumentRange:
            found = view.read(clean_path(path), offset, page=page)
            self._knowledge.audit("read", [found.path])
            next_offset = found.end if found.end < found.characters else None
            return DocumentRange(**dict(found), next_offset=next_offset, index=view.state())

        return self._knowledge.call_if_indexed(read)

    def list_documents(
        self, cursor: ShortText | None = None, folder: ShortText | None = None
    ) -> DocumentListing:
        """List the documents, 100 at a time, with the reason for each that could not be read.

        To read on, pass `next` as the `cursor`.
        """

        def listing(view: KnowledgeView) -> DocumentListing:
            found = view.documents(clean_path(folder) if folder else None, cursor)
            if not found.items and not view.documents(limit=1).items:
                raise self._knowledge.empty_index_error(view.state())
            return DocumentListing(**dict(found), index=view.state())

        return self._knowledge.call(listing)

    def list_tables(
        self, cursor: ShortText | None = None, paths: Paths | None = None
    ) -> Page[TableInfo]:
        """List the tables of 20 documents at a time, with their columns and a few values.

        To read on, pass `next` as the `cursor`.
        """
        paths = clean_paths(paths)
        page = self._knowledge.call_if_indexed(lambda view: view.tables(paths, cursor, 20))
        self._knowledge.audit("read", [table.path for table in page.items])
        return page

    def query_tables(self, sql: Question) -> TableResult:
        """Run one SELECT statement, in DuckDB's dialect, over the documents' tables.

        Use it to total, count, rank or filter rows. Names go in double quotes, as in
        SELECT "Region", sum("Revenue") FROM "sales/orders.xlsx#2025" GROUP BY 1
        """
        result = self._knowledge.call_if_indexed(lambda view: view.query_tables(sql))
        self._knowledge.audit("searched", result.documents, sql)
        return result


@contextlib.contextmanager
def _as_tool_error() -> Iterator[None]:
    """The SDK hides the message of any other exception from the client."""
    try:
        yield
    except CiteloopError as error:
        raise ToolError(str(error)) from error
