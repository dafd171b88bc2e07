"""The documents' tables, and SQL over them."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query

from api.parameters import Cursor, Limit, TheCaller, TheService, TheView
from citeloop.knowledge.paths import clean_paths
from citeloop.schemas import Page, TableInfo, TableRequest, TableResult

router = APIRouter(prefix="/v1/tables", tags=["Tables"])


@router.get("")
async def list_tables(
    service: TheService,
    caller: TheCaller,
    view: TheView,
    folder: Annotated[str | None, Query(max_length=4096, description="Or one document.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[TableInfo]:
    """The tables of `limit` documents, with their columns and a few values."""
    page = await service.in_thread(
        view.tables, clean_paths([folder] if folder else None), cursor, limit
    )
    await service.jobs.oversight.record(caller, "read", [table.path for table in page.items])
    return page


@router.post("/query")
async def query_tables(
    body: TableRequest, service: TheService, caller: TheCaller, view: TheView
) -> TableResult:
    """Run one SELECT statement, with no chat model."""
    result = await to_thread.run_sync(view.query_tables, body.sql, limiter=service.sql_threads)
    await service.jobs.oversight.record(caller, "searched", result.documents, body.sql)
    return result
