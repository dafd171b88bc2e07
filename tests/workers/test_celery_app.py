"""The Celery app's settings, and each undocumented part of Celery and Kombu that we rely on."""

import json
from unittest import mock

import pytest
import redis
from celery.worker.consumer import Consumer
from kombu.transport.virtual import QoS

from citeloop.jobs.messages import celery_message, celery_queue
from workers.runtime.celery_app import QueueConsumer, create_app

MOVED = "Celery or Kombu has changed. Adapt {} before you widen their version ranges."
CONSUMER_MOVED = MOVED.format("workers/runtime/celery_app.py")


@pytest.fixture
def settings(make_settings, redis_url):
    return make_settings(redis_url=redis_url)


@pytest.fixture
def app(settings):
    with create_app(settings, "queries", lambda task_id: None) as app:
        yield app


@pytest.mark.parametrize(("queue", "slots"), [("queries", 7), ("ingest", 3)])
def test_each_queue_has_its_own_number_of_slots(make_settings, redis_url, queue, slots):
    settings = make_settings(redis_url=redis_url, query_concurrency=7, ingest_concurrency=3)

    assert create_app(settings, queue, lambda task_id: None).conf.worker_concurrency == slots


def test_a_stray_celery_variable_cannot_redirect_a_worker(make_settings, redis_url, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")

    app = create_app(make_settings(redis_url=redis_url), "queries", lambda task_id: None)

    assert app.connection_for_read().transport_cls == "redis"


def test_our_message_is_a_part_of_the_one_that_celery_sends(app, settings):
    queue = celery_queue(settings, "queries")
    ours = json.loads(celery_message(settings, "queries", "citeloop.query", "id"))

    app.send_task("citeloop.query", ["id"], task_id="id", queue=queue, ignore_result=True)
    with redis.Redis.from_url(settings.redis_url) as server:
        theirs = json.loads(server.rpop(queue))

    moved = MOVED.format("citeloop/jobs/messages.py")
    assert ours.keys() == theirs.keys(), moved
    assert ours["headers"].items() <= theirs["headers"].items(), moved
    theirs["properties"]["delivery_tag"] = "id"  # Kombu's is random.
    assert ours["properties"].items() <= theirs["properties"].items(), moved


def test_celery_connects_through_the_method_that_we_override(app):
    consumer = mock.MagicMock(app=app)

    Consumer.connection_for_read(consumer)

    assert consumer.ensure_connected.called, CONSUMER_MOVED


def test_kombu_does_not_enqueue_a_running_task_again_when_its_connection_closes(app, settings):
    queue = celery_queue(settings, "queries")
    with redis.Redis.from_url(settings.redis_url) as server:
        server.lpush(queue, celery_message(settings, "queries", "citeloop.query", "id"))

    with (
        mock.patch.object(QoS, "restore_unacked", return_value=[]) as restore,
        app.connection_for_read() as connection,
    ):
        channel = QueueConsumer.ensure_connected(mock.Mock(), connection).default_channel
        assert channel.basic_get(queue)

    assert not restore.called, CONSUMER_MOVED


def test_the_channels_client_is_the_connection_that_waits_for_messages(app, settings):
    """`stop_taking` ends the last BRPOP by closing that connection."""
    with app.connection_for_read() as connection:
        channel = connection.default_channel
        channel.basic_consume(celery_queue(settings, "queries"), True, print, "tag")
        socket = channel.client.connection = channel.client.connection_pool.get_connection()
        with (
            mock.patch.object(socket, "send_command", wraps=socket.send_command) as send,
            pytest.raises(TimeoutError),
        ):
            connection.drain_events(timeout=0.01)

        assert "BRPOP" in [call.args[0] for call in send.call_args_list], CONSUMER_MOVED


def test_a_stopped_consumer_has_no_queue_to_take_from_when_it_reconnects(app):
    assert app.amqp.queues.consume_from

    QueueConsumer.stop_taking(mock.Mock(app=app, call_soon=lambda stop: stop()))

    assert not app.amqp.queues.consume_from, CONSUMER_MOVED
