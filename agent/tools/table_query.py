"""SQL over the documents' tables. Code computes the result, so it is evidence."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from pydantic import BaseModel, Field

from agent.blocking import in_thread
from agent.evidence.ledger import PageRange
from agent.evidence.observation import Observation
from agent.tools.context import ToolContext
from agent.tools.tool import Text, Tool
from citeloop.schemas import Match, Passage, TableInfo, TableResult
from citeloop.settings.tables import STATEMENTS_AT_ONCE
from citeloop.wording import plural

_ROWS = 100
_CHARACTERS = 8000
_LISTING = re.compile(
    r"""\s*(?:show(?: all)? tables|(?:describe|desc)\s+["']?(?P<name>.+?)["']?)\s*;?\s*""", re.I
)
# A statement waits for its process, and must not hold up searches meanwhile.
_threads = ThreadPoolExecutor(STATEMENTS_AT_ONCE, thread_name_prefix="sql")


class TableQueryArguments(BaseModel):
    sql: Text = Field(max_length=16_000, description="One SELECT statement, or SHOW TABLES.")


async def table_query(context: ToolContext, sql: str) -> Observation:
    if (listing := _LISTING.fullmatch(sql)) and not re.search(r"\bfrom\s", sql, re.I):
        return await _list(context, listing["name"])
    view = context.knowledge
    result = await in_thread(_threads, view.query_tables, sql, context.paths, as_evidence=True)
    lines = _first([_line(result, row) for row in result.rows[:_ROWS]])
    is_cut_off = result.truncated or len(lines) < len(result.rows)
    size = plural(len(lines), "row")
    opening = f"The result is cut off after {size}." if is_cut_off else f"The result has {size}."
    shown = await context.add_evidence(
        source=result.documents[0],
        kind="tool",
        form="table",
        text="\n".join([opening, *lines, *result.notes]),
        statement=await context.screener.masked("answer", sql),
        documents=result.documents,
        portion=PageRange(series=sql, start=0, end=len(lines), total=len(lines) + is_cut_off),
    )
    return Observation(shown=shown, footer="Group, filter or count instead." * is_cut_off)


async def table_hint(context: ToolContext, hits: Sequence[Passage | Match]) -> str:
    """Tells the model that the rows which a search found belong to a table that it can query."""
    if not (hits and context.offers_tables):
        return ""
    paths = list({hit.path for hit in hits})
    tables = await in_thread(context.threads, context.knowledge.tables, paths)
    found = [
        f'"{table.name}" ({plural(table.rows, "row")})'
        for table in tables.items
        if any(h.path == table.path and h.start < table.end and table.start < h.end for h in hits)
    ]
    hint = f"To total, count or filter all rows, query with table_query: {', '.join(found)}."
    return await context.screener.masked("tool_result", hint) if found else ""


def _line(result: TableResult, row: Sequence[object]) -> str:
    """As the readers write a row, so that the check knows each value's column."""
    cells = ("NULL" if value is None else " ".join(str(value).split()) for value in row)
    return " | ".join(f"{name}: {cell}" for name, cell in zip(result.columns, cells, strict=True))


def _first(lines: list[str]) -> list[str]:
    fitting = sum(length <= _CHARACTERS for length in accumulate(map(len, lines)))
    return [line[:_CHARACTERS] for line in lines[: fitting or 1]]


async def _list(context: ToolContext, name: str | None) -> Observation:
    paths = context.narrow([name, name.partition("#")[0]]) if name else context.paths
    page = await in_thread(context.threads, context.knowledge.tables, paths)
    tables = [table for table in page.items if table.name == name] or page.items
    if not tables:
        return Observation(preface="There is no such table. SHOW TABLES lists them.", failed=True)
    described = _first([_describe(table) for table in tables])
    others = _first([f'"{table.name}"' for table in tables[len(described) :]])
    rest = f"Further tables: {', '.join(others)}." if others else ""
    is_cut_off = bool(page.next) or len(described) + len(others) < len(tables)
    advice = 'DESCRIBE "a table, document or folder" gives more.' if others or is_cut_off else ""
    return Observation(preface="\n\n".join(filter(None, [*described, rest])), footer=advice)


def _describe(table: TableInfo) -> str:
    about = ", ".join(filter(None, [plural(table.rows, "row"), table.heading]))
    columns = (
        f'  "{column.name}" {column.type}{f" in {column.unit}" if column.unit else ""}: '
        f"{' | '.join(column.examples)} {column.note or ''}".rstrip()
        for column in table.columns
    )
    return "\n".join([f'"{table.name}" ({about}) {" ".join(table.notes)}'.rstrip(), *columns])


TABLE_QUERY = Tool(
    "table_query",
    "Run SQL, in DuckDB's dialect, over the documents' tables. SHOW TABLES gives their names, "
    'columns and some values. Put names in double quotes: SELECT "Region", sum("Revenue") AS '
    '"Total revenue" FROM "sales/orders.xlsx#2025" GROUP BY 1',
    TableQueryArguments,
    table_query,
)
