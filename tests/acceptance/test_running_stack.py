"""The commands, against the stack that `up` keeps running."""

import os
import signal

import httpx
import psutil

from citeloop import NotFoundError
from tests.acceptance.conftest import QUESTION
from tests.command import finish
from tests.processes import wait_until
from tests.standins import call, cite, fail, say


def is_indexed(client, path, words=""):
    try:
        return words in client.read(path).text
    except NotFoundError:
        return False


def test_up_returns_with_every_part_ready_on_loopback_and_the_folder_indexed(stack, client):
    status = stack.json("status")
    assert status["ready"]
    names = {process["name"] for process in status["processes"]}
    assert names == {"redis", "chroma", "api", "worker-queries", "worker-ingest", "ui", "watcher"}
    assert httpx.get(status["ui_url"]).is_success
    assert client.search("lamp").index.ready >= 3
    listening = {
        connection.laddr.ip
        for process in stack.processes()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}


def test_up_gives_the_pages_address_before_it_indexes(stack):
    assert stack.status["ui_url"] == f"http://127.0.0.1:{stack.ui_port}"
    said = stack.started.stderr
    assert said.index(stack.status["ui_url"]) < said.index("Indexed: ")


def test_status_tells_of_an_index_job_until_it_ends(stack, client):
    worker = psutil.Process(stack.pids()["worker-ingest"])
    worker.suspend()
    try:
        job = client.index(wait=False)
        assert job.id in stack.json("status")["indexing"]
        assert "Still indexing" in stack.run("status").stdout
    finally:
        worker.resume()
    wait_until(lambda: client.job(job).finished)
    assert job.id not in stack.json("status")["indexing"]


def test_an_answer_from_the_models_own_knowledge_is_declined(stack, model):
    model.play(lambda prompt: say("The capital of Australia is Canberra."))
    shown = stack.run("ask", "What is the capital of Australia?", status=3)
    assert "Declined: " in shown.stdout
    assert "Canberra" not in shown.stdout


def test_a_failed_question_shows_its_cause(stack, model):
    model.play([fail(401, "Incorrect API key provided.")])
    query = stack.json("ask", QUESTION, status=1)
    assert query["status"] == "failed"
    assert "CITELOOP_MODEL_API_KEY" in query["error"]["message"]


def test_another_model_than_the_running_one_is_refused(stack):
    shown = stack.run("ask", QUESTION, "--model", "openai:other", status=1)
    assert "openai:scripted" in shown.stderr
    assert "citeloop down" in shown.stderr


def test_another_redis_than_the_running_one_is_refused_without_showing_either(stack):
    other = "redis://:hunter2@127.0.0.1:1"
    shown = stack.run("ask", QUESTION, status=1, CITELOOP_REDIS_URL=other)
    assert "another CITELOOP_REDIS_URL" in shown.stderr
    assert "redis://" not in shown.stderr


def test_chat_keeps_one_thread(stack, model, client):
    stack.run("chat", "--thread", "watch", typed=f"{QUESTION}\n\n{QUESTION}\nexit\n")
    assert [turn.question for turn in client.thread("watch").turns] == [QUESTION, QUESTION]


def test_the_index_follows_the_folder_and_an_old_citation_says_so(stack, model, client):
    sentence = "The supply boat calls at the lighthouse on Mondays."
    stack.write("boat.md", sentence)
    wait_until(lambda: is_indexed(client, "boat.md"))
    model.play([call("file_read", path="boat.md"), cite(sentence, "supply boat")])
    query = client.ask("When does the supply boat call at the lighthouse?")
    assert "since" not in stack.run("jobs", "follow", query.id).stdout

    stack.write("boat.md", sentence.replace("Mondays", "Fridays"))
    wait_until(lambda: is_indexed(client, "boat.md", "Fridays"))
    assert "the document has changed since" in stack.run("jobs", "show", query.id).stdout

    (stack.data / "boat.md").unlink()
    wait_until(lambda: not is_indexed(client, "boat.md"))


def test_index_watch_reports_each_change_until_ctrl_c(stack):
    stack.write("watched/first.md", "The tide table hangs by the door.")
    watching = stack.start("index", "--watch", "--path", "watched")
    assert watching.stdout.readline().startswith("Indexed: ")
    (stack.data / "watched/torn.docx").write_bytes(b"PK\x03\x04" + bytes(range(256)))
    assert any("failed: watched/torn.docx" in line for line in watching.stdout)
    (stack.data / "watched/torn.docx").unlink()
    watching.send_signal(signal.SIGINT)
    finish(watching)


def test_index_lists_a_failed_file_and_exits_with_1(stack):
    broken = stack.data / "broken.docx"
    broken.write_bytes(b"PK\x03\x04" + bytes(range(256)))
    assert "failed: broken.docx: " in stack.run("index", status=1).stdout
    broken.unlink()
    assert stack.json("index")["result"]["failed"] == []


def test_text_from_files_reaches_the_terminal_as_text(stack, client):
    name = "odd \x1b[31m[bold].txt"
    stack.write(name, "The [red]barnacle[/red] \x1b]0;title\x07 register.")
    wait_until(lambda: is_indexed(client, name))
    shown = stack.run("search", "barnacle", "-k", 1, "--mode", "keyword").stdout
    (stack.data / name).unlink()
    assert "[red]barnacle[/red]" in shown
    assert "[bold].txt" in shown
    assert "\x1b" not in shown


def test_an_unknown_job_gets_a_short_error(stack):
    assert "no such job" in stack.run("jobs", "show", "no-such-job", status=1).stderr


def test_a_killed_api_is_started_again_at_its_address(stack, model, client):
    client.search("lamp")
    killed = stack.pids()["api"]
    os.kill(killed, signal.SIGKILL)
    assert client.ask(QUESTION).result.outcome == "answered"
    assert stack.pids()["api"] != killed
