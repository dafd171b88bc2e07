"""Threads: the turns of a conversation, which only their key and user can see."""

from typing import Any

from citeloop.errors import NotFoundError
from citeloop.jobs.connection import RedisConnection, RefusalError
from citeloop.jobs.records import CANCELLED, StoredTurn, digest, read_page
from citeloop.schemas import Owner, Page, Thread


def thread_address(owner: Owner, thread_id: str) -> dict[str, str]:
    return {
        "id": thread_id,
        "key": digest(owner.key, owner.user, thread_id),
        "listing": _listing(owner),
    }


class ThreadStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection

    async def list(self, owner: Owner, cursor: str | None = None, limit: int = 50) -> Page[Thread]:
        """The most recently used first, without their turns."""
        records, following = await read_page(
            self._connection, "thread", _listing(owner), cursor, limit
        )
        return Page(items=[Thread(**record, user=owner.user) for record in records], next=following)

    async def get(self, owner: Owner, thread_id: str) -> Thread:
        updated_at, turns = await self._run("get_thread", owner, thread_id)
        return Thread(
            id=thread_id,
            user=owner.user,
            updated_at=updated_at,
            turns=[StoredTurn.model_validate_json(turn) for turn in turns],
        )

    async def delete(self, owner: Owner, thread_id: str) -> None:
        """With its queries, their traces and their feedback. A running one is cancelled."""
        await self._run("delete_thread", owner, thread_id, error=CANCELLED.model_dump_json())

    async def _run(self, operation: str, owner: Owner, thread_id: str, **arguments: str) -> Any:
        try:
            thread = thread_address(owner, thread_id)["key"]
            return await self._connection.run(operation, thread=thread, **arguments)
        except RefusalError:
            raise NotFoundError(
                "There is no such thread. Check its id, and the `user` that it belongs to."
            ) from None


def _listing(owner: Owner) -> str:
    return digest("thread", owner.key, owner.user)
