"""How the built-in chat model is served."""

from citeloop.settings.group import SettingsGroup


class BuiltinModelSettings(SettingsGroup):
    """The built-in model"""
