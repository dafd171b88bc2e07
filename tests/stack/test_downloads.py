import pytest

from citeloop.inference import encoders
from citeloop.progress import LOG_REPORTER
from citeloop.stack.downloads import prepare

CLOUD = {"model": "openai:some-model", "model_url": "http://127.0.0.1:9/v1"}


@pytest.mark.parametrize(
    ("chosen", "ahead"),
    [({"model": "local"}, True), (CLOUD | {"judge": False}, True), (CLOUD, False)],
)
def test_the_entailment_model_is_fetched_ahead_only_where_no_judge_decides(
    make_settings, monkeypatch, chosen, ahead
):
    fetched = []
    monkeypatch.setattr(encoders, "prepare_answer_finder", lambda *_: None)
    monkeypatch.setattr(encoders, "prepare_entailment", lambda *_: fetched.append(True))

    prepare({"worker-queries"}, make_settings(**chosen), LOG_REPORTER)

    assert bool(fetched) == ahead
