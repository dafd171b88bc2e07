"""Finds XML elements and attributes by their local names.

Strict and Transitional files differ only in their namespaces, and so read alike.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

Element: TypeAlias = Any

OFF = ("0", "false", "off")


def name_of(element: Element) -> str:
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def attribute(element: Element | None, name: str) -> str | None:
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return None


def find(element: Element | None, path: str) -> Element | None:
    """The first element at a path of local names, such as `pPr/pStyle`."""
    for name in path.split("/"):
        if element is None:
            break
        element = next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def value_at(element: Element | None, path: str) -> str | None:
    return attribute(find(element, path), "val")


def number_at(element: Element | None, path: str, default: int) -> int:
    value = value_at(element, path) or ""
    return int(value) if value.isdecimal() else default


def is_on(element: Element | None, path: str) -> bool:
    """Whether a switch such as `rPr/b` is there and not turned off."""
    switch = find(element, path)
    return switch is not None and attribute(switch, "val") not in OFF


def children(element: Element) -> Iterator[Element]:
    """An element's children. Of content that is stored once per Office version, one copy."""
    for child in element:
        if name_of(child) != "AlternateContent":
            yield child
        elif len(child):
            with_text = (copy for copy in child if next(copy.iter("{*}t"), None) is not None)
            yield from children(next(with_text, child[0]))
