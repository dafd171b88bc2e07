"""Runs docker-compose.yml without Docker: each service's own command and environment.

A service's name and port become a free loopback port, and each mount a folder.
"""

import contextlib
import re
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values

from citeloop import Client, errors
from citeloop.schemas import Readiness
from citeloop.settings import Settings, variable_name
from citeloop.stack.ports import free_port
from citeloop.stack.redis_server import find_redis
from tests.conftest import MINILM
from tests.processes import CACHE, ChromaServer, Process, is_listening
from tests.standins import ScriptedModel, search_then_cite

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
OURS = [name for name, service in SERVICES.items() if "build" in service]
KEY = secrets.token_hex(16)
FACT = "The lighthouse lamp is cleaned every 12 days."


class Deployment:
    def __init__(self, folder, chroma_url, env_file):
        self.folder, self.env_file = folder, env_file
        self.ports = {port: str(free_port()) for port in ("6379", "8000", "8765", "8501", "8080")}
        self.places = {"http://chroma:8000": chroma_url, "/documents": str(folder / "documents")}

    def localise(self, word):
        if word in self.places:
            return self.places[word]
        word = re.sub(r"//(redis|api|model):", "//127.0.0.1:", word)
        return re.sub(r"\b\d{4}\b", lambda port: self.ports[port[0]], word)

    def command(self, words):
        programs = {
            "citeloop": Path(sys.executable).with_name("citeloop"),
            "python": sys.executable,
        }
        return [programs[words[0]], *map(self.localise, words[1:])]

    def redis(self):
        port = self.ports["6379"]
        place = ["--bind", "127.0.0.1", "--port", port, "--dir", self.folder]
        command = [find_redis(CACHE), *SERVICES["redis"]["command"][1:], *place]
        return Process(command, self.folder / "redis.log", ready=lambda: is_listening(int(port)))

    def process(self, name):
        service = SERVICES[name]
        environment = {"CITELOOP_HOME": str(self.folder / name), "CITELOOP_CACHE": str(CACHE)}
        environment |= self.env_file if "env_file" in service else {}
        for variable, value in service.get("environment", {}).items():
            filled = re.sub(r"\$\{(\w+):-(.*)\}", lambda m: self.env_file.get(m[1], m[2]), value)
            environment[variable] = self.localise(filled)
        probe = self.command(service["healthcheck"]["test"][1:])

        def healthy():
            time.sleep(0.5)  # Each probe is a process, which would starve the ones that start.
            return subprocess.run(probe, env=environment, capture_output=True).returncode == 0

        command = self.command(service["command"])
        return Process(command, self.folder / f"{name}.log", environment, healthy)


def test_the_services_start_healthy_and_answer_a_question(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "lighthouse.md").write_text(FACT)
    with contextlib.ExitStack() as stack:
        model = stack.enter_context(ScriptedModel(search_then_cite(FACT)))
        chosen = model.settings() | {"api_keys": f"keeper:{KEY}", "embedding_model": MINILM}
        env_file = {variable_name(name): value for name, value in chosen.items()}
        chroma = stack.enter_context(ChromaServer(tmp_path / "chroma"))
        deployment = Deployment(tmp_path, chroma.url, env_file)
        stack.enter_context(deployment.redis())
        roles = [deployment.process(name) for name in OURS if "profiles" not in SERVICES[name]]
        for role in roles:
            stack.callback(role.start(wait=False).kill)
        for role in roles:
            role.wait_ready()

        url = deployment.localise(SERVICES["ui"]["environment"]["CITELOOP_URL"])
        with pytest.raises(errors.UnauthorizedError):
            Client(url).queries()
        client = stack.enter_context(Client(url, KEY))
        assert client.readiness() == Readiness(ready=True)
        assert client.index().result.added == 1
        result = client.ask("How often is the lighthouse lamp cleaned?").result
        assert result.citations[0].source == "lighthouse.md"


@pytest.mark.parametrize(
    ("name", "remedy"), [("api", "CITELOOP_API_KEYS"), ("model", "CITELOOP_MODEL_API_KEY")]
)
def test_an_unfilled_env_file_opens_nothing_to_the_network(tmp_path, name, remedy):
    chroma_url = f"http://127.0.0.1:{free_port()}"
    role = Deployment(tmp_path, chroma_url, dotenv_values(ROOT / ".env.example")).process(name)
    try:
        assert role.start(wait=False).child.wait(120) == 1
    finally:
        role.kill()
    assert remedy in role.log.read_text()


def test_the_stores_are_unpublished_and_the_query_worker_can_be_scaled():
    for name in ("redis", "chroma", "worker-queries"):
        assert not SERVICES[name].keys() & {"ports", "container_name"}


def test_only_the_ingest_worker_sees_the_documents_and_only_to_read():
    mounts = [
        (name, volume.rpartition(":")[2])
        for name, service in SERVICES.items()
        for volume in service.get("volumes", ())
        if "CITELOOP_DATA" in volume
    ]
    assert mounts == [("worker-ingest", "ro")]


def test_the_files_name_only_settings_that_exist():
    texts = [(ROOT / name).read_text() for name in (".env.example", "Dockerfile")]
    named = set(re.findall(r"CITELOOP_\w+", "\n".join([COMPOSE, *texts])))
    assert named <= set(map(variable_name, Settings.model_fields))
