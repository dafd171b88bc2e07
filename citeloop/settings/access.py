"""Who may use the service, and how much."""

from citeloop.settings.group import SettingsGroup


class AccessSettings(SettingsGroup):
    """Access and limits"""
