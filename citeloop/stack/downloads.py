"""Fetches what parts need before they start, in the command, where the user sees progress."""

from collections.abc import Collection

from citeloop.progress import Reporter
from citeloop.settings import Settings
from citeloop.stack.redis_server import find_redis


def prepare(parts: Collection[str], settings: Settings, reporter: Reporter) -> None:
    if "redis" in parts:
        find_redis(settings.cache, reporter)
    if "api" in parts:
        from citeloop.inference.encoders import prepare_embedder

        prepare_embedder(settings, reporter)
    if "worker-queries" in parts:
        from citeloop.inference.encoders import prepare_answer_finder, prepare_relevance

        prepare_relevance(settings, reporter)
        if settings.model_provider == "local":
            prepare_answer_finder(settings, reporter)
    if "model" in parts:
        from citeloop.inference.chat import prepare_chat_model

        prepare_chat_model(settings, reporter)
