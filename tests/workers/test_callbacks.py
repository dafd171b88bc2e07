"""A finished job reaches its `callback_url`, whatever is down meanwhile."""

import contextlib
import json

import pytest
from standardwebhooks import Webhook

from citeloop import Client, InvalidInputError, Query
from citeloop.errors import ConfigurationError
from citeloop.jobs.connection import RedisConnection
from tests.api.servers import ThreadedApi
from tests.processes import wait_until
from tests.standins.receivers import CallbackReceiver
from tests.workers.conftest import ANSWER, FACT, QUESTION, SEARCH, WORKER_SETTINGS, QueryService

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url, model):
    model.play([SEARCH, ANSWER])
    settings = make_settings(
        redis_url=redis_url,
        chroma_url=chroma_url,
        webhook_secret=SECRET,
        webhook_hosts=["127.0.0.1", "hooks.example.com:8443"],
        **WORKER_SETTINGS | model.settings(),
    )
    with contextlib.closing(QueryService(settings)) as service:
        yield service


@pytest.fixture(scope="module")
def client(service):
    with ThreadedApi(service.settings) as api, Client(api.url) as client:
        yield client


def callback_of(client, job, status):
    def ended():
        callback = client.job(job).callback
        return callback if callback.status == status else None

    return wait_until(ended)


def test_a_receiver_that_was_down_gets_a_signed_job_from_another_worker(service, client):
    [first] = service.ready_workers(1)
    with CallbackReceiver() as receiver:
        receiver.stop()
        job = client.submit(QUESTION, callback_url=f"{receiver.url}/hook")
        wait_until(lambda: client.job(job).callback.error)
        first.kill()
        receiver.start()
        service.ready_workers(1)
        callback = callback_of(client, job, "delivered")

    sent = Query.model_validate(Webhook(SECRET).verify(*receiver.deliveries[0]))
    assert (sent.id, sent.result.citations[0].quote) == (job.id, FACT)
    assert (callback.attempts > 1, callback.error) == (True, None)


def test_a_redirect_is_not_followed_and_410_ends_the_attempts(service, client):
    service.ready_workers(1)
    with CallbackReceiver(307, 410) as receiver:
        job = client.submit(QUESTION, callback_url=f"{receiver.url}/hook")
        callback = callback_of(client, job, "failed")

    assert receiver.paths == ["/hook", "/hook"]
    assert len({headers["webhook-id"] for _, headers in receiver.deliveries}) == 1
    assert callback.error == "The receiver answered 410."


def test_a_cancelled_index_job_is_delivered_too(service, client):
    service.ready_workers(1)
    with CallbackReceiver() as receiver:
        job = client.upload(b"Hello", "a.txt", wait=False, callback_url=receiver.url)
        client.cancel(job)
        callback_of(client, job, "delivered")

    assert json.loads(receiver.deliveries[0][0])["status"] == "cancelled"


def test_a_callback_whose_sender_died_is_due_again_and_patience_ends_it(service, client):
    for worker in service.workers:
        worker.kill()
    with CallbackReceiver(500) as receiver:
        job = client.cancel(client.submit(QUESTION, callback_url=receiver.url))
        connection = RedisConnection(service.settings)
        assert len(service.call(connection.run("take_callbacks", hold=500, limit=9))) == 1
        service.call(connection.aclose())
        service.add_worker(webhook_patience=0)

        assert callback_of(client, job, "failed").attempts == 2


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost/hook",
        "https://hooks.example.com/hook",
        "http://127.0.0.1.example.com/",
        "http://127.0.0.1@example.com/",
        "http://user:word@127.0.0.1/",
        "ftp://127.0.0.1/",
        "http://127.0.0.1:port/",
        "127.0.0.1/hook",
    ],
)
def test_any_other_address_is_refused_before_anything_is_stored(client, url):
    with pytest.raises(InvalidInputError) as raised:
        client.submit(QUESTION, callback_url=url)
    with pytest.raises(InvalidInputError):
        client.upload(b"Hello", "refused.txt", callback_url=url)

    assert raised.value.code == "callback_refused"
    assert client.documents("uploads/refused.txt").items == []


def test_a_service_with_no_secret_says_how_to_get_callbacks(service):
    with (
        ThreadedApi(service.settings.replace(webhook_secret=None)) as api,
        pytest.raises(InvalidInputError, match="CITELOOP_WEBHOOK_SECRET"),
    ):
        Client(api.url).submit(QUESTION, callback_url="http://127.0.0.1/")


def test_a_secret_must_be_one_that_receivers_can_decode(make_settings):
    with pytest.raises(ConfigurationError, match="openssl rand"):
        make_settings(webhook_secret="not base64!")
