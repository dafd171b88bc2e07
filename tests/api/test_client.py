import asyncio
import io
import threading
from contextlib import closing

import pytest

from citeloop import AsyncClient, Client, errors
from citeloop.stack.ports import free_port
from tests.api.station import ANSWER, QUESTION
from tests.processes import wait_until
from tests.standins import cite, search_then_cite


@pytest.fixture
def client(api):
    with Client(api.url) as client:
        yield client


def test_ask_returns_the_finished_query_whose_citation_can_be_read(client):
    citation = client.ask(QUESTION, options={"temperature": 0}).result.citations[0]
    text = client.read(citation.source, citation.start, citation.end - citation.start)

    assert (text.text, text.version) == (citation.quote, citation.version)


def test_an_id_is_enough_for_either_kind_of_job(client):
    query, index_job = client.submit(QUESTION), client.index()
    events = list(client.trace(query.id))
    call_id = next(event.call_id for event in events if event.type == "observation")

    assert events[-1].result == client.job(query.id).result
    assert ANSWER in client.observation(query.id, call_id).text
    assert list(client.trace(index_job.id))[-1].type == "indexed"
    assert client.cancel(index_job.id) == index_job == client.index_jobs(limit=1).items[0]
    assert client.queries(limit=1).items[0].id == query.id


async def test_the_async_client_asks_many_questions_at_once(api):
    async with AsyncClient(api.url) as client:
        queries = await asyncio.gather(*(client.ask(QUESTION) for _ in range(5)))
        types = [event.type async for event in client.trace(queries[0])]

    assert {query.result.outcome for query in queries} == {"answered"}
    assert types[-1] == "answer"


async def test_the_blocking_client_works_inside_a_running_loop(client):
    assert client.search(QUESTION, k=1).results[0].path == "handbook.md"


def test_the_async_client_outlives_an_event_loop(api):
    client = AsyncClient(api.url)
    assert asyncio.run(client.documents()) == asyncio.run(client.documents())


def test_both_clients_have_the_same_methods():
    def methods(kind):
        return {name for name in vars(kind) if not name.startswith("_")}

    assert methods(Client) ^ methods(AsyncClient) == {"close", "aclose"}


@pytest.mark.parametrize(
    "thread_id", ["team/general", "..", "a?b=#c%2F", "line\nbreak\n", "企鹅 /"]
)
def test_a_thread_id_is_any_string(client, thread_id):
    client.ask(QUESTION, thread_id=thread_id, user="ids")

    assert [thread.id for thread in client.threads("ids").items] == [thread_id]
    assert client.thread(thread_id, "ids").turns[0].question == QUESTION
    client.delete_thread(thread_id, "ids")
    with pytest.raises(errors.NotFoundError):
        client.thread(thread_id, "ids")


def test_memories_belong_to_a_user_and_can_be_forgotten(client, model):
    client.ask(QUESTION, user="ada")
    model.play(search_then_cite("The diesel generator is serviced every 400 hours."))
    client.ask("How often is the generator serviced?", user="ada")
    first, second = client.memories("ada").items

    assert client.memories("bob").items == []
    assert client.memory(first.id, "ada") == first
    client.delete_memory(first.id, "ada")
    assert client.memories("ada").items == [second]
    client.clear_memories("ada")
    assert client.memories("ada").items == []


def test_an_upload_is_a_path_a_file_or_bytes(client, tmp_path):
    (tmp_path / "tide 100%.txt").write_text("High tide is at noon.")
    assert client.upload(tmp_path / "tide 100%.txt").result.added == 1
    assert client.upload(io.BytesIO(b"High tide is at one."), "tide 100%.txt").result.updated == 1
    assert client.read("uploads/tide 100%.txt").text.strip() == "High tide is at one."

    client.delete_document("uploads/tide 100%.txt")
    assert client.documents("uploads").items == []
    with pytest.raises(errors.InvalidInputError, match="name"):
        client.upload(b"High tide is at two.")
    with pytest.raises(errors.InvalidInputError, match=r"absent\.txt"):
        client.upload(tmp_path / "absent.txt")


def test_a_refusal_is_raised_as_the_services_own_error(client):
    with pytest.raises(errors.ConflictError) as refusal:
        client.delete_document("handbook.md")
    assert refusal.value.code == "folder_file"
    with pytest.raises(errors.InvalidInputError, match="max_iteration"):
        client.submit(QUESTION, options={"max_iteration": 3})
    with pytest.raises(errors.InvalidInputError, match="paths"):
        client.search(QUESTION, paths="plant")


def test_readiness_is_an_answer_even_when_it_is_no(idle_api):
    assert "worker-queries" in Client(idle_api.url).readiness().problems


def test_a_trace_goes_on_through_a_restart_of_the_api(api, start_api, model):
    release = threading.Event()
    model.play([search_then_cite(ANSWER)[0], cite(ANSWER, hold=release)])
    own = start_api(api.settings)
    client = Client(own.url)
    events = []
    for event in client.trace(client.submit(QUESTION)):
        events.append(event)
        if event.type == "observation":
            own.stop()
            release.set()
            restart = threading.Timer(0.2, own.start)
            restart.start()
    restart.join()

    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert events[-1].type == "answer"


@pytest.mark.filterwarnings("error:.*AsyncClient.trace:pytest.PytestUnraisableExceptionWarning")
def test_leaving_a_trace_early_closes_its_socket(idle_api):
    client = Client(idle_api.url)
    with closing(client.trace(client.submit("Who?"))) as events:
        assert next(events).type == "queued"
    wait_until(lambda: idle_api.open_streams == 0, "the socket to close")


def test_a_submission_whose_reply_is_lost_makes_one_job(idle_api, monkeypatch):
    replies = []

    def lose_the_first_reply(resource, job, response):
        replies.append(job.id)
        if len(replies) == 1:
            idle_api.drop_connections()

    monkeypatch.setattr("api.routes.jobs.JobResource.locate", lose_the_first_reply)
    client = Client(idle_api.url)
    query = client.submit("Who?")

    assert replies == [query.id, query.id]
    assert client.queries().items == [query]


def test_retrying_ends_after_retry_for(idle_api):
    client = Client(idle_api.url, retry_for=0.2)
    query = client.submit("Who?")
    idle_api.stop()

    with pytest.raises(errors.UnavailableError, match="citeloop up"):
        list(client.trace(query))


def test_an_address_that_never_answered_is_not_retried():
    with pytest.raises(errors.UnavailableError, match="check the URL") as failure:
        Client(f"http://me:hunter2@127.0.0.1:{free_port()}", retry_for=3000).submit("Who?")
    assert "hunter2" not in str(failure.value)


def test_the_environment_gives_the_url_and_the_key(start_api, settings, monkeypatch):
    monkeypatch.setenv("CITELOOP_URL", start_api(settings, api_keys="ada:ada-key").url)
    with pytest.raises(errors.UnauthorizedError, match="CITELOOP_API_KEY"):
        Client().queries()

    monkeypatch.setenv("CITELOOP_API_KEY", "ada-key")
    client = Client()
    query = client.cancel(client.submit("Who?"))
    assert [event.type for event in client.trace(query)] == ["queued", "cancelled"]


def test_a_trace_of_another_keys_job_is_not_found(start_api, settings):
    api = start_api(settings, api_keys="ada:ada-key,bob:bob-key")
    query = Client(api.url, "ada-key").submit("Who?")

    with pytest.raises(errors.NotFoundError):
        next(Client(api.url, "bob-key").trace(query))
    with pytest.raises(errors.UnauthorizedError):
        next(Client(api.url, "eve-key").trace(query))


def test_loopback_traffic_never_goes_to_a_proxy(idle_api, monkeypatch):
    for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    client = Client(idle_api.url, retry_for=0)

    assert next(client.trace(client.submit("Who?"))).type == "queued"


@pytest.mark.parametrize("wrong", [{"url": "localhost:8000"}, {"api_key": "hunter2\nX: y"}])
def test_a_malformed_url_or_key_is_refused_without_showing_it(wrong):
    with pytest.raises(errors.ConfigurationError) as refusal:
        Client(**wrong)
    assert "hunter2" not in str(refusal.value)
