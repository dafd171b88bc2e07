"""The only module that imports Celery or Kombu.

`QueueConsumer` relies on parts of both that are not documented. So their version ranges end at the
next minor release, and tests/workers/test_celery_app.py names each such part.
"""

import threading
from collections.abc import Callable
from typing import Any

from celery import Celery
from celery.worker.consumer import Consumer
from kombu.entity import Queue as CeleryQueue

from citeloop.jobs.address import RedisAddress
from citeloop.jobs.connection import SOCKET_TIMEOUT
from citeloop.jobs.kinds import Queue, kinds_on
from citeloop.jobs.messages import celery_queue
from citeloop.settings import Settings


class QueueConsumer(Consumer):  # type: ignore[misc]
    def ensure_connected(self, conn: Any) -> Any:
        """Celery backs off to 30 s between tries, and would idle long after Redis is back."""
        conn.ensure_connection(interval_start=1, interval_step=0)
        # On losing Redis, Kombu would enqueue running tasks again, or dump them into a file.
        conn.default_channel.do_restore = False
        return conn

    def stop_taking(self) -> None:
        """Call it from another thread.

        Celery leaves its last BRPOP open and unread. That would swallow one more message, whose
        job would then wait for a whole lease.
        """
        stopped = threading.Event()

        def stop() -> None:
            self.task_consumer.cancel()
            self.connection.default_channel.client.connection.disconnect()
            stopped.set()

        queues = self.app.amqp.queues
        queues.deselect(list(queues))  # Or a reconnection would take from them again.
        self.call_soon(stop)
        stopped.wait(1)  # While Redis is down the call never runs, and no BRPOP is open.


def create_app(settings: Settings, queue: Queue, attempt: Callable[[str], None]) -> Celery:
    """Each of the queue's tasks calls `attempt` with its id, on a thread of the pool."""
    app = Celery("citeloop", fixups=[])
    app.set_default()  # The pool's threads look their tasks up there.
    address, own_queue = RedisAddress(settings), celery_queue(settings, queue)
    app.conf.update(
        # `broker_url` would give way to a stray CELERY_BROKER_URL.
        broker_read_url=address.plain_url,
        broker_write_url=address.plain_url,
        broker_use_ssl=address.tls or False,
        broker_transport_options={
            # Celery redelivers after a timeout that nothing renews. Our leases do that job.
            "ack_emulation": False,
            "priority_steps": [0],
            "socket_timeout": SOCKET_TIMEOUT,
            "socket_connect_timeout": SOCKET_TIMEOUT,
            "health_check_interval": SOCKET_TIMEOUT,
        },
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        # Declaring a queue is a write, which a full Redis refuses, and a list needs none.
        task_queues=[CeleryQueue(own_queue, no_declare=True)],  # type: ignore[no-untyped-call]
        # Together these make a worker take a message only when it has a free slot.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_disable_rate_limits=True,
        worker_consumer=QueueConsumer,
        worker_pool="threads",
        worker_concurrency=(
            settings.query_concurrency if queue == "queries" else settings.ingest_concurrency
        ),
    )
    for kind in kinds_on(queue):
        for name in (kind.task_name(), kind.task_name(batch=True)):
            app.task(name=name, shared=False)(attempt)
    return app


def consume(app: Celery, on_ready: Callable[[QueueConsumer], None]) -> None:
    """Take messages until the process ends."""
    app.WorkController(
        ready_callback=on_ready, without_mingle=True, without_gossip=True, without_heartbeat=True
    ).start()
