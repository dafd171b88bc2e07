"""The conversations that queries with a `thread_id` make."""

from fastapi import APIRouter

from api.parameters import Cursor, Limit, TheCaller, TheJobs, TheOwner, TheService
from citeloop.schemas import Page, Thread

router = APIRouter(prefix="/v1/threads", tags=["Threads"])


@router.get("")
async def list_threads(
    service: TheService, owner: TheOwner, cursor: Cursor = None, limit: Limit = 100
) -> Page[Thread]:
    """The threads of this key and user, the latest first, without their turns."""
    return await service.jobs.threads.list(owner, cursor, limit)


@router.get("/{thread_id:text}")
async def read_thread(thread_id: str, jobs: TheJobs, owner: TheOwner) -> Thread:
    """A thread with its turns."""
    return await jobs.thread(thread_id, owner.user)


@router.delete("/{thread_id:text}", status_code=204)
async def delete_thread(
    thread_id: str, service: TheService, caller: TheCaller, owner: TheOwner
) -> None:
    """Erase a thread, with its queries and their traces."""
    await service.jobs.threads.delete(owner, thread_id)
    await service.jobs.oversight.record(caller, "deleted", text=f"thread {thread_id}")
