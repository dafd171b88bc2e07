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
        from citeloop.inference import encoders

        encoders.prepare_relevance(settings, reporter)
        is_builtin = settings.model_provider == "local"
        if is_builtin:
            encoders.prepare_answer_finder(settings, reporter)
        # With a judge it may never be needed, so the worker fetches it when it first is.
        if is_builtin or not settings.judge:
            encoders.prepare_entailment(settings, reporter)
    if "model" in parts:
        from citeloop.inference.chat import prepare_chat_model

        prepare_chat_model(settings, reporter)
