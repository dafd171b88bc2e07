"""One worker process: Celery delivers tasks, and one event loop runs them all."""

import gc
import logging
import os
import signal
import sys
import threading
from typing import NoReturn

from celery.worker import state as celery_state

from citeloop.jobs.messages import Queue
from citeloop.logs import configure_logging
from citeloop.settings import Settings
from workers.attempts import Attempts
from workers.celery_app import create_app
from workers.quarantine import Quarantine

logger = logging.getLogger(__name__)


def serve(settings: Settings, queue: Queue) -> NoReturn:
    """Work until SIGTERM or SIGINT, drain, and end the process."""
    configure_logging(settings)
    attempts = Attempts(settings, queue, Quarantine(settings, queue).run)
    signalled, over = threading.Event(), threading.Event()

    def on_signal(*_: object) -> None:
        signalled.set()
        over.set()

    def consume() -> None:
        try:
            _consume(settings, queue, attempts)
        finally:
            over.set()

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)
    # Celery's own shutdown waits for its threads without a limit, so it does not get the main one.
    threading.Thread(target=consume, name="celery", daemon=True).start()
    while not over.wait(0.25):  # A signal that another thread received wakes no endless wait.
        pass

    logger.info("draining")
    celery_state.should_stop = 0
    attempts.heartbeat.retire()
    attempts.thread.call(attempts.drain(settings.drain_timeout))
    logger.info("stopped")
    sys.stdout.flush()
    # Threads that are stuck in a tool or a parser would hold a normal exit up.
    os._exit(0 if signalled.is_set() else 1)


def _consume(settings: Settings, queue: Queue, attempts: Attempts) -> None:
    def attempt(task_id: str) -> None:
        attempts.thread.call(attempts.attempt(task_id))

    def on_ready(_consumer: object) -> None:
        attempts.heartbeat.enlist()
        logger.info("ready", extra={"queue": queue})

    app = create_app(settings, queue, attempt)
    attempts.thread.call(attempts.warm_up())
    # What start-up made stays for good. Scanning it again and again would stall every run.
    gc.freeze()
    app.WorkController(
        ready_callback=on_ready, without_mingle=True, without_gossip=True, without_heartbeat=True
    ).start()
