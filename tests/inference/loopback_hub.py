"""A Hugging Face hub on loopback, with the faults that a download can meet."""

import contextlib
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants

COMMIT = "c0ffee" + "0" * 34


class LoopbackHub(ThreadingHTTPServer):
    """An unknown repository gets a 403, and an unknown file a 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories = {}
        """For each name, its files' contents. A file whose content is None is only listed."""
        self.commit = COMMIT
        self.requests = []
        self.status = None
        """Answer every request with this."""
        self.cut_offs = 0
        """How many more downloads end halfway."""
        self.silent = False
        self.closing = threading.Event()

    def publish(self, repository, folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        self.repositories[repository] = {
            path.relative_to(folder).as_posix(): path.read_bytes() for path in files
        }

    def go_offline(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


@contextlib.contextmanager
def serve_hub(monkeypatch, folder):
    """Point this process's hub client at a new hub, with an empty cache in `folder`."""
    hub = LoopbackHub()
    url = f"http://127.0.0.1:{hub.server_port}"
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield hub
    finally:
        hub.go_offline()


class RecordingReporter:
    """A reporter that keeps what it is told."""

    def __init__(self):
        self.said, self.progress = [], []

    def say(self, message):
        self.said.append(message)

    def advance(self, task, done, total):
        assert self.said, "the size comes before the progress"
        self.progress.append((done, total))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path))
        listing = re.fullmatch(r"/api/models/([^?]+).*", self.path)
        download = re.fullmatch(r"/(.+)/resolve/\w+/(.+)", self.path)
        name = match[1] if (match := listing or download) else None
        files = hub.repositories.get(name)
        if hub.silent:
            hub.closing.wait()
        elif hub.status or files is None:
            self._reply(hub.status or 403)
        elif listing:
            siblings = [{"rfilename": file} for file in files]
            self._reply(200, json.dumps({"id": name, "siblings": siblings}).encode())
        elif (content := files.get(download[2])) is None:
            self._reply(404)
        else:
            self._send_file(content)

    def do_HEAD(self):
        self.do_GET()

    def _send_file(self, content):
        hub = self.server
        cut_off = self.command == "GET" and hub.cut_offs > 0
        hub.cut_offs -= cut_off
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": hub.commit}
        self._reply(200, content, headers, sent=len(content) // 2 if cut_off else None)

    def _reply(self, status, body=b"", headers=None, sent=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass
