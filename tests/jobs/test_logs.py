import json
import logging

import pytest

from citeloop.logs import configure_logging, job_context

logger = logging.getLogger("workers.example")


@pytest.fixture
def configure(make_settings, capsys):
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    yield lambda **overrides: configure_logging(make_settings(**overrides))
    root.handlers[:] = handlers
    root.setLevel(level)
    logging.captureWarnings(False)
    for name in ("agent", "api", "citeloop", "mcp_server", "workers"):
        logging.getLogger(name).setLevel(logging.NOTSET)


def test_an_entry_is_json_with_the_id_of_its_job(configure, capsys):
    configure()
    with job_context("abc"):
        logger.info("succeeded", extra={"outcome": "answered"})

    entry = json.loads(capsys.readouterr().err)
    assert (entry["message"], entry["job_id"], entry["outcome"]) == ("succeeded", "abc", "answered")


def test_secrets_are_masked_in_messages_fields_and_tracebacks(configure, capsys):
    configure(api_keys="ann:key-one", model_api_key="key-two", redis_url="redis://:key%203@host")
    try:
        raise ValueError("key-two")
    except ValueError:
        logger.exception("sent %s", "key-one", extra={"url": "key%203 or key 3"})

    assert "key" not in capsys.readouterr().err


def test_the_level_lets_our_detail_through_but_not_that_of_libraries(configure, capsys):
    configure(log_level="DEBUG")
    logger.debug("ours")
    logging.getLogger("botocore").debug("Authorization: theirs")

    assert json.loads(capsys.readouterr().err)["message"] == "ours"


def test_in_plain_text_a_message_cannot_forge_an_entry(configure, capsys):
    configure(log_format="text")
    logger.warning("bad file\n\x1b[2Jforged")

    assert capsys.readouterr().err.endswith(" warning workers.example bad file\n  ?[2Jforged\n")
