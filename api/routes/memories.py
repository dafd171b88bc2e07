"""What the agent remembers of answered questions."""

from fastapi import APIRouter

from api.parameters import Cursor, Limit, TheOwner, TheService
from citeloop.schemas import Memory, Page

router = APIRouter(prefix="/v1/memories", tags=["Memories"])


@router.get("")
async def list_memories(
    service: TheService, owner: TheOwner, cursor: Cursor = None, limit: Limit = 100
) -> Page[Memory]:
    """The memories of this key and user."""
    return await service.in_thread(service.memories.list, owner, cursor, limit)


@router.delete("", status_code=204)
async def clear_memories(service: TheService, owner: TheOwner) -> None:
    """Forget all the memories of this key and user."""
    await service.in_thread(service.memories.clear, owner)


@router.get("/{memory_id}")
async def read_memory(memory_id: str, service: TheService, owner: TheOwner) -> Memory:
    """One memory."""
    return await service.in_thread(service.memories.get, owner, memory_id)


@router.delete("/{memory_id}", status_code=204)
async def delete_memory(memory_id: str, service: TheService, owner: TheOwner) -> None:
    """Forget one memory."""
    await service.in_thread(service.memories.delete, owner, memory_id)
