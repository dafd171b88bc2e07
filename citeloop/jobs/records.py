"""How jobs are named, and how their records are read."""

import hashlib
import json
import re
import secrets
import time
from typing import Any, Literal

from citeloop.errors import InvalidInputError
from citeloop.jobs.connection import RedisConnection, as_record
from citeloop.jobs.kinds import KINDS
from citeloop.schemas import Callback, Job, QueryRequest, Response, Turn
from citeloop.wording import BAD_CURSOR

_JOB_ID = re.compile(r"[0-9a-f]{32}")
_CURSOR = re.compile(r"[0-9]{1,18}")


class QueryPayload(Response):
    """What a worker needs to run a query. It is deleted when the job ends."""

    request: QueryRequest
    key_name: str
    history: list[Turn]


def new_job_id() -> str:
    """Starts with the time, so that an expired job can be told from one that never was."""
    return f"{time.time_ns() // 1_000_000:012x}{secrets.token_hex(10)}"


def age_of(job_id: str) -> float | None:
    """In seconds, or None if this is no job's id."""
    return time.time() - int(job_id[:12], 16) / 1000 if _JOB_ID.fullmatch(job_id) else None


def digest(*parts: str | None) -> str:
    """A stand-in for callers' text, which never becomes part of a key's name."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def parse_job(record: dict[str, str]) -> Job:
    nested: dict[str, Any] = {
        field: json.loads(record[field]) for field in ("result", "error") if field in record
    }
    if "callback_url" in record:
        fields = (name for name in Callback.model_fields if f"callback_{name}" in record)
        nested["callback"] = {name: record[f"callback_{name}"] for name in fields}
    return KINDS[record["kind"]].schema.model_validate(record | nested)


async def read_page(
    connection: RedisConnection,
    of: Literal["job", "thread"],
    listing: str,
    cursor: str | None,
    limit: int,
) -> tuple[list[dict[str, Any]], str | None]:
    """A listing's records, newest first, and the cursor that follows them."""
    if cursor and not _CURSOR.fullmatch(cursor):
        raise InvalidInputError(BAD_CURSOR, code="invalid_cursor")
    records, following = await connection.run(
        "list", of=of, listing=listing, before=cursor or "+inf", limit=limit
    )
    # Servers differ in whether they write a large score with an exponent.
    return [as_record(record) for record in records], following and f"{float(following):.0f}"
