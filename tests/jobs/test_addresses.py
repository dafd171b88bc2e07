"""CITELOOP_REDIS_URL means the same to the API and to Celery, as hosts really write it."""

import contextlib
import subprocess

import pytest

from citeloop.jobs.store import JobStore
from citeloop.stack.ports import free_port
from tests.processes import RedisServer
from workers.runtime.celery_app import create_app


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A Redis with a certificate of its own making: its address, and that certificate."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    )
    files = ["-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    server = RedisServer(folder)
    server.command += ["--tls-port", str(port), "--tls-auth-clients", "no"]
    server.command += ["--tls-cert-file", str(certificate), "--tls-key-file", str(key)]
    with server:
        yield f"rediss://:test-password@127.0.0.1:{port}", certificate


async def celery_finds_a_job(settings):
    async with contextlib.aclosing(JobStore(settings)) as store:
        await store.submit("query", "{}", question="Hello?")
    app = create_app(settings, "queries", lambda task_id: None)
    with app, app.connection_for_read() as connection:
        [queue] = app.amqp.queues
        return connection.default_channel.client.llen(queue) == 1


@pytest.mark.parametrize("rest", ["/0?health_check_interval=30", "?db=2", "/1?db=2", "/3"])
async def test_options_reach_the_same_database(make_settings, redis_url, rest):
    assert await celery_finds_a_job(make_settings(redis_url=redis_url.removesuffix("/0") + rest))


@pytest.mark.parametrize(
    "options", ["ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}", "ssl_cert_reqs=CERT_NONE"]
)
async def test_tls_options_are_taken_in_celerys_spelling(make_settings, tls, options):
    url, certificate = tls

    assert await celery_finds_a_job(make_settings(redis_url=f"{url}?{options.format(certificate)}"))


async def test_a_certificate_that_is_not_trusted_is_named(make_settings, tls):
    async with contextlib.aclosing(JobStore(make_settings(redis_url=tls[0]))) as store:
        problems = (await store.readiness()).problems

    assert "certificate that is not trusted" in problems["redis"]
