"""The real API in a thread, which spares each test a process's imports."""

import json
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection

import httpx
from websockets.sync.client import connect

from api.serve import Server
from tests.processes import wait_until


class ThreadedApi:
    """It can be stopped, and started again on the same port."""

    def __init__(self, settings):
        self.settings = settings
        self.port = 0

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=120, verify=False)
        self._server = Server(self.settings)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started, "the API to start")
        return self

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    @property
    def open_streams(self):
        return len(self._server.config.app.state.service.streams)

    def unsent_bytes(self):
        return sum(transport.get_write_buffer_size() for transport in self._transports())

    def drop_connections(self):
        """Only from the API's own thread."""
        for transport in self._transports():
            transport.abort()

    def _transports(self):
        return [each.transport for each in self._server.server_state.connections.copy()]

    def socket(self, path, **options):
        return connect(f"ws://127.0.0.1:{self.port}{path}", proxy=None, **options)

    def hang_up_after(self, method, path, body=None):
        """Sends a request, and hangs up when the block ends."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
        return closing(connection)

    def submit(self, question="Is anyone there?", headers=None, **fields):
        """The new query's address."""
        body = {"question": question, **fields}
        response = self.http.post("/v1/queries", json=body, headers=headers)
        assert response.status_code == 202, response.text
        return response.headers["Location"]

    def finish(self, location, headers=None):
        job = self.http.get(location, params={"wait": 110}, headers=headers).json()
        assert job["finished_at"], job
        return job

    def trace(self, location, after=0):
        with self.socket(f"{location}/trace?after={after}") as socket:
            return [json.loads(message) for message in socket]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def problem(response):
    """The status and code of a response, which must be a whole problem document."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    document = response.json()
    assert document.keys() - {"error"} == {"type", "title", "status", "detail", "code"}
    assert document["status"] == response.status_code
    return response.status_code, document["code"]
