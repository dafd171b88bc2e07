"""What may enter and leave a query."""

from citeloop.settings.group import SettingsGroup


class GuardrailSettings(SettingsGroup):
    """Guardrails"""
