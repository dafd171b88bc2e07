"""Turns an answer's Markdown into markup. Every piece of its text goes through `tag`."""

from collections.abc import Iterator, Mapping

from markdown_it.tree import SyntaxTreeNode

from citeloop.client.answer_markdown import MARKER, alignment, parse_answer
from citeloop.ui.markup import Html, tag

Markers = Mapping[str, Html]
"""What stands for each `[n]` that has a citation."""


def answer_markup(answer: str, markers: Markers) -> list[str]:
    return [*_children(parse_answer(answer), markers)]


def _children(node: SyntaxTreeNode, markers: Markers) -> Iterator[str]:
    for child in node.children:
        if child.type == "text":
            # Every second piece is the number of a marker.
            for place, piece in enumerate(MARKER.split(child.content)):
                yield markers.get(f"[{piece}]", f"[{piece}]") if place % 2 else piece
        elif child.type == "inline" or child.hidden:
            yield from _children(child, markers)
        elif child.type.endswith("break"):
            yield Html("<br>")
        else:
            yield _element(child, markers)


def _element(node: SyntaxTreeNode, markers: Markers) -> Html:
    inside = [*_children(node, markers)]
    match node.type:
        case "fence":
            return tag("pre", node.content.rstrip("\n"))
        case "code_inline":
            return tag("code", node.content)
        case "hr":
            return Html("<hr>")
        case "heading":
            return tag("h4", *inside)
        case "table":
            return tag("div.table", tag("table", *inside))
        case "th" | "td":
            return tag(f"{node.tag}.{alignment(node)}", *inside)
        case "list_item" if node.info:  # A browser would count by itself.
            return tag("li", *inside, value=node.info)
    return tag(node.tag, *inside)
