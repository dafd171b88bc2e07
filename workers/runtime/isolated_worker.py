"""A child process of the quarantine. It runs the tasks that standard input names, until that ends.

Its input also ends when the worker is killed, so it never outlives its worker.
"""

import contextlib
import os
import signal
import sys
from typing import cast

from citeloop.jobs.kinds import Queue
from citeloop.logs import configure_logging
from citeloop.settings import load_settings
from workers.runtime.attempts import AttemptRunner
from workers.runtime.quarantine import READY


def main(queue: Queue) -> None:
    # A signal to the whole group is for the worker, which drains first.
    signal.signal(signal.SIGTERM, lambda *_: None)
    signal.signal(signal.SIGINT, lambda *_: None)
    to_worker = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Tools may print.

    settings = load_settings()
    configure_logging(settings)
    attempts = AttemptRunner(settings, queue, run_isolated=None)
    attempts.thread.call(attempts.warm_up())
    os.write(to_worker, READY)
    os.close(to_worker)
    for line in sys.stdin:
        attempts.thread.start(attempts.attempt(*line.split()))
    attempts.thread.call(attempts.drain(0))


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError):  # The worker went while this process started.
        main(cast(Queue, sys.argv[1]))
    os._exit(0)
