"""One worker process: Celery delivers tasks, and one event loop runs them all."""

import gc
import logging
import os
import signal
import sys
import threading
from typing import NoReturn

from citeloop.jobs.kinds import Queue
from citeloop.logs import configure_logging
from citeloop.open_files import allow_sockets
from citeloop.settings import Settings
from workers.runtime.attempts import AttemptRunner
from workers.runtime.celery_app import QueueConsumer, consume, create_app
from workers.runtime.quarantine import Quarantine
from workers.runtime.spare_slot import run_spare_slot

logger = logging.getLogger(__name__)


def serve(settings: Settings, queue: Queue) -> NoReturn:
    """Work until SIGTERM or SIGINT, drain, and end the process."""
    configure_logging(settings)
    allow_sockets(settings.query_concurrency)
    attempts = AttemptRunner(settings, queue, Quarantine(settings, queue).run)
    consumer: QueueConsumer | None = None

    def attempt(task_id: str) -> None:
        attempts.thread.call(attempts.attempt(task_id))

    def on_ready(ready: QueueConsumer) -> None:
        nonlocal consumer
        consumer = ready
        attempts.heartbeat.register_worker()
        logger.info("ready", extra={"queue": queue})

    def work() -> None:
        try:
            app = create_app(settings, queue, attempt)
            if settings.webhook_secret:
                from workers.runtime.callbacks import CallbackSender

                attempts.thread.start(CallbackSender(settings).run())
            attempts.thread.call(attempts.warm_up())
            # What start-up made stays for good. Scanning it again and again would stall every run.
            gc.freeze()
            if queue == "ingest":
                attempts.thread.start(run_spare_slot(settings, attempts))
            consume(app, on_ready)
        except Exception:  # A thread's own report would bypass the log's format and its masking.
            logger.exception("cannot take tasks")

    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    # Celery's own shutdown waits for its threads without a limit, so it does not get the main one.
    celery = threading.Thread(target=work, name="celery", daemon=True)
    celery.start()
    while celery.is_alive() and not signals:
        celery.join(0.1)

    logger.info("draining")
    if consumer:
        consumer.stop_taking()
    attempts.heartbeat.unregister_worker()
    attempts.thread.call(attempts.drain(settings.drain_timeout))
    logger.info("stopped")
    sys.stdout.flush()
    # Threads that are stuck in a tool or a parser would hold a normal exit up.
    os._exit(0 if signals else 1)
