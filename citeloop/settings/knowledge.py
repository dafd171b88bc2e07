"""How the index is kept."""

from citeloop.settings.group import SettingsGroup


class KnowledgeSettings(SettingsGroup):
    """The index"""
