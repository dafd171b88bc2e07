"""Calls into PDFium that its Python wrapper lacks, or makes too slowly."""

import ctypes
from collections.abc import Callable
from typing import Any

from citeloop.readers.characters import one_line


def unchecked(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """`function` without the wrapper's conversions, which cost more than the call itself.

    Unless their types are given, its arguments must be C ints, or made by `reference` or `byref`.
    """
    call = ctypes.PYFUNCTYPE(result, *arguments)(address(function))
    if not arguments:
        call.argtypes = None  # type: ignore[assignment]
    return call


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def reference(handle: int) -> object:
    return ctypes.byref(ctypes.c_char.from_address(handle))


def string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium's getters say how large a buffer they need, and then fill it."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "replace"))
