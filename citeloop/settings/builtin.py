"""How the built-in chat model is served."""

from pydantic import Field

from citeloop.settings.group import SettingsGroup


class BuiltinModelSettings(SettingsGroup):
    """The built-in model"""

    local_context_window: int = Field(4096, ge=1024, le=131_072)
    """The built-in model's window, in tokens. Each thousand takes up to 200 MB of memory."""
    local_threads: int | None = Field(None, ge=1, le=512)
    """The built-in model's threads. The default is one for each core that it may use."""
