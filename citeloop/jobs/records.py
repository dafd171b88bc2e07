"""How jobs are named, and how their records are read."""

import hashlib
import json
import re
import secrets
import time
from typing import Any, Literal

from citeloop.errors import ConfigurationError, InvalidInputError
from citeloop.jobs.connection import RedisConnection, as_record
from citeloop.jobs.kinds import KINDS
from citeloop.schemas import Callback, Job, JobError, Owner, QueryRequest, Response, Turn, Usage
from citeloop.settings import Settings
from citeloop.wording import BAD_CURSOR

CANCELLED = JobError(code="cancelled", message="The job was cancelled on request.")

_JOB_ID = re.compile(r"[0-9a-f]{32}")
CURSOR = re.compile(r"[0-9]{1,18}")


class QueryPayload(Response):
    """What a worker needs to run a query. It is deleted when the job ends."""

    request: QueryRequest
    key_name: str
    history: list[Turn]


class Submitter(Response):
    """Who submitted a job. Apart from the payload, whose digest tells a repeated request."""

    key_name: str = ""
    name: str = ""
    groups: tuple[str, ...] = ()
    clearance: str | None = None
    """What the access rules gave them at the time."""

    def owner(self, settings: Settings) -> Owner:
        if self.clearance and not settings.access_rules:
            raise ConfigurationError(
                "The API has access rules and this worker has none. Give every role the same "
                "CITELOOP_ACCESS_RULES.",
                code="bad_access_rules",
            )
        return Owner(key=self.key_name, name=self.name, groups=self.groups)


class StoredTurn(Turn):
    clearance: str | None = None


def clearance_of(record: Job | Turn) -> str | None:
    return record._clearance if isinstance(record, Job) else getattr(record, "clearance", None)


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
        field: json.loads(record[field])
        for field in ("result", "error", "feedback", "columns")
        if field in record
    }
    nested["usage"] = {name: record.get(name, 0) for name in Usage.model_fields}
    if "callback_url" in record:
        fields = (name for name in Callback.model_fields if f"callback_{name}" in record)
        nested["callback"] = {name: record[f"callback_{name}"] for name in fields}
    job = KINDS[record["kind"]].schema.model_validate(record | nested)
    job._clearance = record.get("clearance")
    return job


async def read_page(
    connection: RedisConnection,
    of: Literal["job", "thread", "feedback"],
    listing: str,
    cursor: str | None,
    limit: int,
) -> tuple[list[dict[str, Any]], str | None]:
    """A listing's records, newest first, and the cursor that follows them."""
    if cursor and not CURSOR.fullmatch(cursor):
        raise InvalidInputError(BAD_CURSOR, code="invalid_cursor")
    records, following = await connection.run(
        "list", of=of, listing=listing, before=cursor or "+inf", limit=limit
    )
    # Servers differ in whether they write a large score with an exponent.
    return [as_record(record) for record in records], following and f"{float(following):.0f}"
