"""The audit log, usage and feedback. A query's own entry and tokens are written by its job."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from citeloop.access.caller import Caller
from citeloop.access.rules import canonical
from citeloop.errors import InvalidInputError
from citeloop.jobs.connection import RedisConnection, as_record
from citeloop.jobs.records import read_page
from citeloop.schemas import AuditAction, AuditEntry, DailyUsage, FeedbackEntry, Page
from citeloop.settings import Settings
from citeloop.wording import BAD_CURSOR

_STREAM_ID = re.compile(r"[0-9]{1,18}-[0-9]{1,18}")
_ENTRIES_A_READ = 1000
# A filter that matches little gives a short page with a cursor, and not a long wait.
_READS_A_PAGE = 20
_LONGEST_TEXT = 2000


class Oversight:
    def __init__(self, settings: Settings, connection: RedisConnection) -> None:
        self._connection = connection
        self._is_on = bool(settings.admins)

    async def record(
        self,
        caller: Caller,
        action: AuditAction,
        paths: Sequence[str] = (),
        text: str | None = None,
    ) -> None:
        """Call it before the caller gets anything: if it fails, so must the request."""
        if self._is_on:
            entry = {
                "caller": caller.name,
                "action": action,
                "paths": json.dumps([*dict.fromkeys(paths)]),
            } | ({"text": text[:_LONGEST_TEXT]} if text else {})
            await self._connection.run("audit", entry=entry)

    async def audit(
        self, caller: str | None, path: str | None, cursor: str | None, limit: int
    ) -> Page[AuditEntry]:
        """Newest first. `path` is a file or a folder."""
        if cursor and not _STREAM_ID.fullmatch(cursor):
            raise InvalidInputError(BAD_CURSOR, code="invalid_cursor")
        found: list[AuditEntry] = []
        for _ in range(_READS_A_PAGE):
            before = f"({cursor}" if cursor else "+"
            rows = await self._connection.run("read_audit", before=before, limit=_ENTRIES_A_READ)
            for entry_id, fields in rows:
                if len(found) == limit:
                    return Page(items=found, next=cursor)
                cursor, record = entry_id, as_record(fields)
                entry = AuditEntry.model_validate(record | {"paths": json.loads(record["paths"])})
                if _is_named(entry.caller, caller) and (not path or _touches(entry, path)):
                    found.append(entry)
            if len(rows) < _ENTRIES_A_READ:
                return Page(items=found)
        return Page(items=found, next=cursor)

    async def usage(self, days: int, caller: str | None) -> Page[DailyUsage]:
        """The newest day first, and within it the caller with the most tokens."""
        dates = [_today() - timedelta(days=back) for back in range(days)]
        hashes = await self._connection.run("read_usage", days=[str(day) for day in dates])
        rows: dict[tuple[date, str], DailyUsage] = {}
        for day, fields in zip(dates, hashes, strict=True):
            for field, count in as_record(fields).items():
                what, _, name = field.partition("|")
                setattr(
                    rows.setdefault((day, name), DailyUsage(day=day, caller=name)), what, int(count)
                )
        kept = [row for row in rows.values() if _is_named(row.caller, caller)]
        kept.sort(key=lambda row: (row.day, row.input_tokens + row.output_tokens), reverse=True)
        return Page(items=kept)

    async def tokens_today(self, caller: Caller) -> int:
        return int(await self._connection.run("tokens_today", caller=caller.name))

    async def feedback(self, cursor: str | None, limit: int) -> Page[FeedbackEntry]:
        records, following = await read_page(
            self._connection, "feedback", "feedback", cursor, limit
        )
        entries = [FeedbackEntry.model_validate_json(record["entry"]) for record in records]
        return Page(items=entries, next=following)


def seconds_until_tomorrow() -> float:
    now = datetime.now(UTC)
    return (now.replace(hour=0, minute=0, second=0) + timedelta(days=1) - now).total_seconds()


def _today() -> date:
    return datetime.now(UTC).date()


def _is_named(name: str, wanted: str | None) -> bool:
    return wanted is None or canonical(name) == canonical(wanted)


def _touches(entry: AuditEntry, path: str) -> bool:
    return any(f"{each}/".startswith(f"{path.rstrip('/')}/") for each in entry.paths)
