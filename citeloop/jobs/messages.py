"""Celery's messages, written here so that the script can enqueue one as it records the job.

`send_task` would be a second step, which a crash could skip, and it blocks the event loop. The
layout is Celery's message protocol 2 inside Kombu's envelope for Redis. Kombu does not document
that envelope, and this is the only module that knows it.
"""

import base64
import json

from citeloop.jobs.connection import key_prefix
from citeloop.jobs.kinds import Queue
from citeloop.settings import Settings


def celery_queue(settings: Settings, queue: Queue) -> str:
    return key_prefix(settings) + queue


def celery_message(settings: Settings, queue: Queue, name: str, task_id: str) -> str:
    """A call of the task `name`. It carries only the id: the job itself stays in its record."""
    body = json.dumps([[task_id], {}, {}])
    return json.dumps(
        {
            "body": base64.b64encode(body.encode()).decode(),
            "content-encoding": "utf-8",
            "content-type": "application/json",
            "headers": {"lang": "py", "task": name, "id": task_id},
            "properties": {
                "body_encoding": "base64",
                "correlation_id": task_id,
                "delivery_info": {"exchange": "", "routing_key": celery_queue(settings, queue)},
                "delivery_mode": 2,
                "delivery_tag": task_id,
                "priority": 0,
            },
        },
        separators=(",", ":"),
    )
