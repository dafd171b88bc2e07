"""Runs one statement in a process of its own, which is given the named tables and nothing else."""

import json
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from citeloop.errors import InvalidInputError
from citeloop.knowledge.tables.names import quoted
from citeloop.readers.extraction import TypedTable
from citeloop.schemas import TableInfo, TableResult
from citeloop.settings.tables import STATEMENTS_AT_ONCE, TableSettings

_running = threading.BoundedSemaphore(STATEMENTS_AT_ONCE)
_SELECTS_ALL = re.compile(r"(?:select|,|\.)\s*\*|^\s*from\b", re.I)
_NEIGHBOURS_NAMED = 3


class TableSource(Protocol):
    def load(self, name: str) -> TypedTable: ...

    def neighbours(self, table: TableInfo) -> list[TableInfo]: ...


def run_statement(
    sql: str, source: TableSource, settings: TableSettings, *, as_evidence: bool = False
) -> TableResult:
    """With `as_evidence`, the statement may not write values of its own into its result."""
    command = [sys.executable, "-P", "-m", f"{__package__}.engine"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    limits = settings.model_dump(include=set(TableSettings.model_fields))
    with (
        _running,
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, **pipes) as engine,
    ):
        try:
            names = _ask(engine, {"sql": sql, "as_evidence": as_evidence, **limits})["tables"]
            tables = {name: source.load(name) for name in names}
            files = [
                _write(Path(folder, f"{n}.csv"), *pair) for n, pair in enumerate(tables.items())
            ]
            infos = list({table.info.name: table.info for table in tables.values()}.values())
            reply = _ask(engine, {"tables": files}, infos)
        finally:
            engine.kill()
    return TableResult(
        **reply,
        tables=[info.name for info in infos],
        documents=list(dict.fromkeys(info.path for info in infos)),
        notes=[note for info in infos for note in _notes(sql, info, source.neighbours(info))],
    )


def _write(file: Path, name: str, table: TypedTable) -> dict[str, object]:
    file.write_text(table.csv, encoding="utf-8")
    columns = [(column.name, column.type) for column in table.info.columns]
    return {"name": name, "file": str(file), "columns": columns}


def _ask(
    engine: subprocess.Popen[str], message: object, tables: Sequence[TableInfo] = ()
) -> dict[str, Any]:
    assert engine.stdin
    assert engine.stdout
    print(json.dumps(message), file=engine.stdin, flush=True)
    crashed = '{"error": "The statement crashed the engine. Simplify it.", "code": "bad_statement"}'
    reply: dict[str, Any] = json.loads(engine.stdout.readline() or crashed)
    if "error" not in reply:
        return reply
    columns = [
        f"{quoted(table.name)} has "
        + ", ".join(f"{quoted(column.name)} {column.type}" for column in table.columns)
        + "."
        + "".join(f" {quoted(c.name)}: {c.note}" for c in table.columns if c.note)
        for table in tables
        if reply["code"] == "bad_statement"
    ]
    raise InvalidInputError(" ".join([reply["error"], *columns]), code=reply["code"])


def _notes(sql: str, table: TableInfo, neighbours: Sequence[TableInfo]) -> Iterator[str]:
    """What a reader of the result must know of the table, and of the columns that were used."""
    for column in table.columns:
        if column.name.lower().replace('"', '""') in sql.lower() or _SELECTS_ALL.search(sql):
            if column.unit:
                yield f"The unit of {quoted(column.name)} is {column.unit}."
            if column.note:
                yield f"{quoted(column.name)}: {column.note}"
    yield from (f"{quoted(table.name)}: {note}" for note in table.notes)
    if others := [
        o for o in neighbours if len(o.columns) == len(table.columns) and o.name not in sql
    ]:
        names = ", ".join(quoted(other.name) for other in others[:_NEIGHBOURS_NAMED])
        yield f"Further rows may stand in a table below it, such as {names}."
