import pytest

from workers.runtime.celery_app import create_app


@pytest.mark.parametrize(("queue", "slots"), [("queries", 7), ("ingest", 3)])
def test_each_queue_has_its_own_number_of_slots(make_settings, redis_url, queue, slots):
    settings = make_settings(redis_url=redis_url, query_concurrency=7, ingest_concurrency=3)

    assert create_app(settings, queue, lambda task_id: None).conf.worker_concurrency == slots


def test_a_stray_celery_variable_cannot_redirect_a_worker(make_settings, redis_url, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")

    app = create_app(make_settings(redis_url=redis_url), "queries", lambda task_id: None)

    assert app.connection_for_read().transport_cls == "redis"
