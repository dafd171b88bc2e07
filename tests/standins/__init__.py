"""Loopback stand-ins for the chat models and for Tavily.

They speak the real wire formats, and refuse what the real services refuse.
"""

from tests.standins.judge import rules
from tests.standins.model import PROVIDERS, ScriptedModel
from tests.standins.script import Call, Prompt, Reply, call, cite, fail, say, search_then_cite
from tests.standins.tavily import Tavily

__all__ = [
    "PROVIDERS",
    "Call",
    "Prompt",
    "Reply",
    "ScriptedModel",
    "Tavily",
    "call",
    "cite",
    "fail",
    "rules",
    "say",
    "search_then_cite",
]
