"""Limits on reading one file."""

from citeloop.settings.group import SettingsGroup


class ReadingSettings(SettingsGroup):
    """Reading files"""
