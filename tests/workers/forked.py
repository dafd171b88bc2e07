"""Real workers that start fast: each is forked from one process that has done the imports.

Imports are most of a worker's start. A test of the start itself uses `tests.processes.Worker`.
"""

import multiprocessing
import os
import runpy
import sys

from tests.processes import Worker, wait_until

_CONTEXT = multiprocessing.get_context("forkserver")
# Not onnxruntime: its import starts a thread, and a fork would lose it.
_CONTEXT.set_forkserver_preload(
    ["workers.serve", "workers.query.handler", "workers.ingest.handler", "chromadb", "openai"]
)


class ForkedWorker(Worker):
    def start(self, wait=True):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        arguments = self.command[self.command.index("-m") + 1 :]
        self.child = _Fork(target=_run_module, args=(arguments, self.environment, self.log))
        self.child.start()
        wait_until(lambda: os.getpgid(self.pid) == self.pid, "the process group that `kill` ends")
        return self.wait_ready() if wait else self


class _Fork(_CONTEXT.Process):
    """With the part of `subprocess.Popen` that the tests use."""

    @property
    def returncode(self):
        return self.exitcode

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        assert self.exitcode is not None, f"the worker did not end in {timeout} s"
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _run_module(arguments, environment, log):
    os.setpgid(0, 0)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__")
