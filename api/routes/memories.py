"""What the agent remembers of answered questions."""

from typing import Annotated

from fastapi import APIRouter, Depends

from api.parameters import Cursor, Limit, TheCaller, TheOwner, TheService
from citeloop.knowledge.memories import Memories
from citeloop.schemas import Memory, Page

router = APIRouter(prefix="/v1/memories", tags=["Memories"])


async def _memories(service: TheService, owner: TheOwner) -> Memories:
    return service.knowledge.view(owner).memories


TheMemories = Annotated[Memories, Depends(_memories)]


@router.get("")
async def list_memories(
    service: TheService, memories: TheMemories, cursor: Cursor = None, limit: Limit = 100
) -> Page[Memory]:
    """The memories of this key and user."""
    return await service.in_thread(memories.list, cursor, limit)


@router.delete("", status_code=204)
async def clear_memories(service: TheService, caller: TheCaller, memories: TheMemories) -> None:
    """Forget all the memories of this key and user."""
    await service.in_thread(memories.clear)
    await service.jobs.oversight.record(caller, "deleted", text="all memories")


@router.get("/{memory_id}")
async def read_memory(memory_id: str, service: TheService, memories: TheMemories) -> Memory:
    """One memory."""
    return await service.in_thread(memories.get, memory_id)


@router.delete("/{memory_id}", status_code=204)
async def delete_memory(
    memory_id: str, service: TheService, caller: TheCaller, memories: TheMemories
) -> None:
    """Forget one memory."""
    await service.in_thread(memories.delete, memory_id)
    await service.jobs.oversight.record(caller, "deleted", text=f"memory {memory_id}")
