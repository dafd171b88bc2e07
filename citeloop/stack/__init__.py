"""Starts and stops the local processes. One supervisor for each folder owns them all."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from citeloop.stack.holding import hold

__all__ = ["hold"]


def __getattr__(name: str) -> Any:
    # Loaded on use: Chroma's launcher lives in this package too, and should start at once.
    if name not in __all__:
        raise AttributeError(name)
    from citeloop.stack.holding import hold

    return hold
