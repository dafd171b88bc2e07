import os
from unittest import mock

import pytest

from citeloop.errors import ConfigurationError
from citeloop.settings import load_settings


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        yield


def test_a_flag_beats_the_environment_which_beats_dotenv(tmp_path):
    (tmp_path / ".env").write_text("CITELOOP_MODEL=openai:file\nCITELOOP_PORT=9001\n")
    os.environ["CITELOOP_MODEL"] = "openai:environment"
    assert load_settings(model=None).model == "openai:environment"
    assert load_settings(model="openai:flag").model == "openai:flag"
    assert load_settings().port == 9001


def test_dotenv_saved_by_windows_reaches_boto_and_leaves_other_entries_alone(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfAWS_REGION=eu-west-1\r\nOTHER_PROGRAM=1\r\n")
    load_settings()
    assert os.environ["AWS_REGION"] == "eu-west-1"
    assert "OTHER_PROGRAM" not in os.environ


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("CITELOOP_MODEL", "claude", "CITELOOP_MODEL is not valid: write local"),
        ("CITELOOP_PORT", "eighty", "CITELOOP_PORT is not valid"),
        ("CITELOOP_CHROMA_URL", "localhost:8000", "such as http://"),
        ("CITELOOP_REDIS_URL", "http://:hunter2@host", "such as redis://"),
        ("CITELOOP_MODLE", "local", "Did you mean CITELOOP_MODEL?"),
        ("CITELOOP_TAVILY_API_KEY", "hunter2", "Did you mean TAVILY_API_KEY?"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy_and_without_its_value(variable, value, message):
    os.environ[variable] = value
    with pytest.raises(ConfigurationError) as raised:
        load_settings()
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_child_process_reads_the_same_settings_back():
    settings = load_settings(port=9002, tavily_api_key="tvly-1").replace(model_api_key="secret")
    os.environ.update(settings.as_environment())
    assert load_settings().model_dump() == settings.model_dump()
    assert load_settings().tavily_api_key.get_secret_value() == "tvly-1"


def test_asking_for_the_local_model_drops_the_address_of_the_configured_one(tmp_path):
    (tmp_path / ".env").write_text(
        "CITELOOP_MODEL=openai:large\nCITELOOP_MODEL_URL=https://cloud.example/v1\n"
    )
    settings = load_settings(model="local")
    assert settings.model_url is None
    os.environ.update(settings.as_environment())
    assert load_settings().model_url is None


def test_the_port_variable_that_kubernetes_injects_is_passed_over():
    os.environ["CITELOOP_PORT"] = "tcp://citeloop.example:8000"
    assert load_settings().port is None
