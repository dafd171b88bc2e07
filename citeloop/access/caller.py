"""Whoever made a request: an API key, or a person who signed in."""

from dataclasses import dataclass

from citeloop.schemas import Owner


@dataclass(frozen=True)
class Caller:
    key_name: str = ""
    """Owns the jobs, threads, memories and uploads. Empty when the service has no keys."""
    name: str = ""
    """What the rules and the audit log call them. A person's can change, and `key_name` not."""
    groups: tuple[str, ...] = ()
    """Those that the identity provider gives."""
    read_only: bool = False

    @property
    def is_person(self) -> bool:
        return self.key_name != self.name

    def owner(self, user: str | None = None) -> Owner:
        return Owner(key=self.key_name, user=user, name=self.name, groups=self.groups)
