"""How the index is kept."""

from pydantic import Field

from citeloop.settings.group import SettingsGroup


class KnowledgeSettings(SettingsGroup):
    """The index"""

    index_grace: float = Field(600, ge=0, allow_inf_nan=False)
    """Seconds that replaced or deleted text stays in Chroma, unseen, before a sync erases it."""
    keep_originals: bool = True
    """Keep a copy of each file in Chroma, so that a host with no folder can serve it."""
