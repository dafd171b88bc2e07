"""Real servers and service roles as child processes, for tests and benchmarks."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

import httpx
import platformdirs
import redis

from citeloop.stack.chroma_server import chroma_command
from citeloop.stack.ports import LOOPBACK, free_port
from citeloop.stack.redis_server import find_redis, redis_command

CACHE = platformdirs.user_cache_path("citeloop")


def wait_until(condition, what="the condition", timeout=120):
    """Return the first truthy value of `condition`. The limit only ends a hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return value


def is_listening(port):
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True


class Process:
    """A child that can be killed and started again. Its output goes to `log`."""

    def __init__(self, command, log, environment=None, ready=lambda: True):
        self.command, self.log, self.ready = command, log, ready
        self.environment = os.environ | (environment or {})
        self.child = None

    def start(self, wait=True):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as output:
            self.child = subprocess.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        return self.wait_ready() if wait else self

    def wait_ready(self):
        def ready():
            assert self.child.poll() is None, f"{self.command} ended:\n{self.log.read_text()}"
            return self.ready()

        wait_until(ready, f"{self.command} to start")
        return self

    @property
    def pid(self):
        return self.child.pid

    def kill(self):
        if self.child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.child.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


class RedisServer(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://:test-password@127.0.0.1:{port}/0"
        command = redis_command(find_redis(CACHE), folder, port, "test-password")
        super().__init__(command, folder / "redis.log", ready=self._answers)

    def _answers(self):
        with contextlib.suppress(redis.RedisError), redis.Redis.from_url(self.url) as client:
            return client.ping()
        return False


class ChromaServer(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = chroma_command(folder / "store", port)
        super().__init__(command, folder / "chroma.log", ready=lambda: is_listening(port))


class Worker(Process):
    """Ready at once: a job simply waits in its queue until the worker has started."""

    def __init__(self, settings, queue):
        command = [sys.executable, "-P", "-m", "workers", queue]
        super().__init__(command, settings.home / f"worker-{queue}.log", settings.as_environment())


class Api(Process):
    def __init__(self, settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        environment = settings.replace(port=port).as_environment()
        log = settings.home / f"api-{port}.log"
        super().__init__([sys.executable, "-P", "-m", "api"], log, environment, self._answers)

    def _answers(self):
        with contextlib.suppress(httpx.TransportError):
            # There is no TLS here, and loading the certificates for each poll would take a core.
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        return False
