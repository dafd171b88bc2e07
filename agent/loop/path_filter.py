"""Finds the mistyped paths of a query's filter, which would pass for "not in the documents"."""

from collections.abc import Sequence

from agent.loop.results import matches_nothing
from citeloop.knowledge.paths import PathIndex
from citeloop.knowledge.view import KnowledgeView


def unmatched_paths(knowledge: KnowledgeView, paths: Sequence[str]) -> list[str]:
    """A path that the caller may not read is among them, just as one that does not exist."""
    found = PathIndex(knowledge.paths(paths))
    return [path for path in dict.fromkeys(paths) if not found.select([path])]


def unmatched_notice(knowledge: KnowledgeView, unmatched: Sequence[str]) -> str:
    """For the trace alone: it names documents, and only a trace is withheld once access changes."""
    documents = knowledge.paths(None)
    folders = {path[:at] for path in documents for at, sign in enumerate(path) if sign == "/"}
    near = PathIndex([*folders, *documents]).suggest(unmatched[0], most=2)
    advice = f" Did you mean {' or '.join(f'“{path}”' for path in near)}?" if near else ""
    return matches_nothing(unmatched) + advice
