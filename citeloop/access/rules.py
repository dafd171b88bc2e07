"""The access rules: which names may read which paths. `rules_file` reads them."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pathspec import GitIgnoreSpec

from citeloop.schemas import Owner

_NAMES_UPLOADS = re.compile(r"(?:\*\*)?/?uploads(?:/|$)")


def canonical(name: str) -> str:
    """An e-mail address is the same in any letter case. Other names are not."""
    return name.casefold() if "@" in name else name


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _spec_of(patterns: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(map(_composed, patterns))


@dataclass(frozen=True)
class PathRule:
    line: int
    paths: Sequence[str]
    readers: Sequence[str]

    @cached_property
    def spec(self) -> GitIgnoreSpec:
        return _spec_of(self.paths)

    def shares_upload(self, path: str) -> bool:
        """Only by naming uploads. `hr/` matches `uploads/hr/` too, and was meant to close it."""
        return self._of_uploads.match_file(_composed(path))

    def has_idle_pattern(self, composed: Sequence[str]) -> bool:
        """One that matches no file of the folder was probably mistyped, and protects nothing."""
        return any(
            pattern.include
            and not _NAMES_UPLOADS.match(text)
            and not any(map(pattern.match_file, composed))
            for text, pattern in zip(self.paths, self.spec.patterns, strict=True)
        )

    @cached_property
    def _of_uploads(self) -> GitIgnoreSpec:
        return _spec_of(filter(_NAMES_UPLOADS.match, self.paths))


@dataclass(frozen=True, eq=False)
class AccessRules:
    rules: Sequence[PathRule]
    groups: Mapping[str, Sequence[str]]
    is_open: bool
    """Whether everyone may read a path that no rule matches."""
    _decided: dict[str, int | None] = field(default_factory=dict)

    def deciding(self, path: str) -> int | None:
        """The index of the last rule that matches. Kept, since each new catalogue asks again."""
        if path not in self._decided:
            composed = _composed(path)
            places = reversed(range(len(self.rules)))
            matching = (at for at in places if self.rules[at].spec.match_file(composed))
            self._decided[path] = next(matching, None)
        return self._decided[path]

    def idle_lines(self, paths: Iterable[str]) -> list[int]:
        """The lines of the rules with an idle pattern. An empty folder shows nothing either way."""
        composed = [*map(_composed, paths)]
        return [rule.line for rule in self.rules if composed and rule.has_idle_pattern(composed)]

    def members(self, names: Iterable[str]) -> set[str]:
        """The names, with those in their groups and in the groups of those."""
        found, todo = set(), list(names)
        while todo:
            if (name := canonical(todo.pop())) not in found:
                found.add(name)
                todo += self.groups.get(name, ())
        return found

    def groups_of(self, owner: Owner) -> list[str]:
        own = names_of(owner)
        listed = (g for g, names in self.groups.items() if not own.isdisjoint(self.members(names)))
        return sorted({*owner.groups, *listed})

    def clearance(self, owner: Owner) -> "Clearance":
        names = names_of(owner)
        return Clearance(self, tuple(not names.isdisjoint(readers) for readers in self._readers))

    @cached_property
    def _readers(self) -> list[set[str]]:
        return [self.members(rule.readers) for rule in self.rules]


@dataclass(frozen=True)
class Clearance:
    """The rules as they fall for one caller. Callers who may read the same have equal ones."""

    rules: AccessRules
    allowed: tuple[bool, ...]

    def may_read(self, path: str, *, is_private: bool = False) -> bool:
        """`is_private` is for another's upload, which only a rule can open."""
        at = self.rules.deciding(path)
        if at is None:
            return self.rules.is_open and not is_private
        return self.allowed[at] and (not is_private or self.rules.rules[at].shares_upload(path))

    @property
    def digest(self) -> str:
        """Stays the same through an edit that only moves other people between groups."""
        decisions = [[rule.paths for rule in self.rules.rules], self.allowed, self.rules.is_open]
        return hashlib.sha256(json.dumps(decisions).encode()).hexdigest()[:16]


def names_of(owner: Owner) -> set[str]:
    """`user` is not among them: it is a label that anyone can send."""
    return {canonical(name) for name in (owner.name or owner.key, *owner.groups) if name}
