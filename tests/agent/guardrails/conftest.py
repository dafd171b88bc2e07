import pytest

from agent.guardrails import Guardrails
from citeloop.settings import load_settings


@pytest.fixture
def guardrails():
    return lambda **settings: Guardrails(load_settings(**settings))
