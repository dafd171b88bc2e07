"""The process that runs one statement on DuckDB. It reads and writes one JSON object a line.

It is sent the statement, and names the tables that this reads. It is sent those, loads them,
shuts every way to a file, the network or an extension, and only then runs the statement.
"""

import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NoReturn

import duckdb
import psutil

Json = dict[str, Any]

_HARMLESS_FUNCTIONS = {"range", "generate_series", "unnest"}
_FROM_THE_DATA = {"COLUMN_REF", "STAR", "SUBQUERY", "WINDOW", "POSITIONAL_REFERENCE"}
_LONGEST_LABEL = 6
_LONGEST_CELL = 2000
_ONE_SELECT = "Only one SELECT statement can be run, and nothing can be written or loaded."
_NO_FILES = 'A statement reads only the documents\' tables, as in FROM "sales/orders.csv".'
_OWN_VALUES = (
    "The result would hold a figure or a sentence that the statement wrote itself, and so would "
    "prove nothing. Select only what is computed from the tables, with short labels."
)
_writing = threading.Lock()


def main() -> None:
    request = json.loads(sys.stdin.readline())
    deadline = [time.monotonic() + request["sql_timeout"]]
    threading.Thread(target=_enforce_limits, args=(request, deadline), daemon=True).start()
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "memory_limit": f"{request['sql_memory_mb']}MiB",
            "threads": 1,  # The other cores belong to the worker's other runs.
            "default_collation": "nocase",  # As a spreadsheet compares.
        }
    )
    try:
        names = _tables_named(database, request["sql"], request["as_evidence"])
        deadline[0] = math.inf  # Fetching the tables is not the statement's time.
        _send({"tables": names})
        tables = json.loads(sys.stdin.readline())["tables"]
        deadline[0] = time.monotonic() + request["sql_timeout"]
        _load(database, tables)
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        _send(_rows(database, request["sql"], request["sql_max_rows"]))
    except duckdb.OutOfMemoryException:
        _over_memory(request)
    except (duckdb.Error, RecursionError, OverflowError) as error:
        _refuse(" ".join(str(error).partition("\n\n")[0].split())[:500].rstrip(".") + ".")


def _tables_named(database: duckdb.DuckDBPyConnection, sql: str, as_evidence: bool) -> list[str]:
    [(serialized,)] = database.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    tree = json.loads(serialized)
    if tree["error"] and tree.get("error_type") == "parser":
        _refuse(f"{tree['error_message'][:300]}. Put names in double quotes.")
    if tree["error"] or len(tree["statements"]) != 1:
        _refuse(_ONE_SELECT)
    nodes = list(_walk(tree))
    functions = {
        n["function"].get("function_name") for n in nodes if n.get("type") == "TABLE_FUNCTION"
    }
    own = {entry["key"].lower() for n in nodes if "cte_map" in n for entry in n["cte_map"]["map"]}
    names = [
        ".".join(filter(None, [n.get("catalog_name"), n.get("schema_name"), n["table_name"]]))
        for n in nodes
        if n.get("type") == "BASE_TABLE" and n["table_name"].lower() not in own
    ]
    if functions - _HARMLESS_FUNCTIONS or not names:
        _refuse(_NO_FILES)
    if as_evidence and any(map(_writes_values, nodes)):
        _refuse(_OWN_VALUES)
    return list(dict.fromkeys(names))


def _walk(node: object) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _walk(child)


def _writes_values(node: Json) -> bool:
    """`SELECT 1200 + 350` would turn a model's guess into evidence."""
    if node.get("type") == "EXPRESSION_LIST":
        return True
    for selected in node.get("select_list", ()):
        parts = list(_walk(selected))
        constants = [part["literal"]["text"] for part in parts if part.get("class") == "CONSTANT"]
        is_computed = any(
            part.get("class") in _FROM_THE_DATA or part.get("function_name") == "count_star"
            for part in parts
        )
        figures = [c for c in constants if re.fullmatch(r"[\W\d]*\d[\W\d]*", c) and c not in "01"]
        labels = [selected.get("alias", ""), *([] if is_computed else constants)]
        if (figures and not is_computed) or any(len(c.split()) > _LONGEST_LABEL for c in labels):
            return True
    return False


def _load(database: duckdb.DuckDBPyConnection, tables: list[Json]) -> None:
    for table in tables:
        name = table["name"].replace('"', '""')
        database.execute(
            f'CREATE TABLE "{name}" AS FROM read_csv(?, columns = ?, header = false, '
            "auto_detect = false, delim = ',', quote = '\"', escape = '\"')",
            [table["file"], dict(table["columns"])],
        )


def _rows(database: duckdb.DuckDBPyConnection, sql: str, most: int) -> Json:
    result = database.execute(sql)
    rows = result.fetchmany(most + 1)
    shown = [[_plain(value) for value in row] for row in rows[:most]]
    is_cut = any(isinstance(v, str) and len(v) > _LONGEST_CELL for row in shown for v in row)
    return {
        "columns": [column[0] for column in result.description],
        "rows": shown,
        "truncated": len(rows) > most or is_cut,
    }


def _plain(value: object) -> object:
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, Decimal | float) and math.isfinite(value):
        # Past 15 digits a float shows only its rounding.
        return int(value) if value == int(value) else float(f"{value:.15g}")
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def _enforce_limits(request: Json, deadline: list[float]) -> None:
    """DuckDB's own limit misses some memory, and its interrupt misses some loops."""
    process, parent = psutil.Process(), os.getppid()
    allowed = process.memory_info().rss + request["sql_memory_mb"] * 2**20
    while os.getppid() == parent:
        if time.monotonic() > deadline[0]:
            _refuse(
                f"The statement was stopped after {request['sql_timeout']:g} s. Simplify it, or "
                "raise CITELOOP_SQL_TIMEOUT.",
                "statement_stopped",
            )
        if process.memory_info().rss > allowed:
            _over_memory(request)
        time.sleep(0.02)
    os._exit(1)


def _over_memory(request: Json) -> NoReturn:
    _refuse(
        f"The statement was stopped at {request['sql_memory_mb']} MB of memory. Simplify it, or "
        "raise CITELOOP_SQL_MEMORY_MB.",
        "statement_stopped",
    )


def _refuse(reason: str, code: str = "bad_statement") -> NoReturn:
    _send({"error": reason, "code": code})
    os._exit(1)


def _send(message: Json) -> None:
    with _writing:
        print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
