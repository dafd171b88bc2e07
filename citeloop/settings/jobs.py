"""How jobs are queued, run and kept."""

from citeloop.settings.group import SettingsGroup


class JobSettings(SettingsGroup):
    """Jobs and workers"""
