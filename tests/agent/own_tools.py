"""Functions as a user would write them, good and bad."""

import asyncio
import threading

from citeloop import Evidence

both_running = threading.Barrier(2)


def meet(name: str) -> str:
    """Return once a second call is running too."""
    both_running.wait(timeout=60)
    return f"{name} has arrived."


async def timetable(route: str, sailings: int = 2) -> list[Evidence]:
    """List the next sailings."""
    await asyncio.sleep(0)
    url = f"https://example.org/{route}"
    return [Evidence(f"Sailing {n} leaves at {n + 8}:00.", url) for n in range(1, sailings + 1)]


def sink(ship: str) -> str:
    """Fail."""
    raise LookupError(f"no ship {ship}")


def undocumented(ship: str) -> str:
    return ship


def untyped(ship):
    """Echo."""
    return ship
