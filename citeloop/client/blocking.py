"""The blocking client: `AsyncClient`'s methods, run on an event loop in another thread.

The caller's own thread never runs a loop, so this works inside a notebook or a running loop.
"""

import asyncio
import functools
import os
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Concatenate, ParamSpec, Self, TypeVar

from citeloop.client.asynchronous import AsyncClient

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_loop_lock = threading.Lock()


@functools.cache
def _loop_of(process_id: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork leaves the parent's thread behind."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="citeloop-client", daemon=True).start()
    return loop


def _run(start: Callable[[], Awaitable[Value]]) -> Value:
    """`start` is called on the loop: a generator belongs to the thread that first steps it."""

    async def wait() -> Value:
        return await start()

    with _loop_lock:
        loop = _loop_of(os.getpid())
    future = asyncio.run_coroutine_threadsafe(wait(), loop)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C the request must not live on.


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Awaitable[Value]],
) -> Callable[Concatenate["Client", Arguments], Value]:
    def call(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        return _run(lambda: method(self._client, *args, **kwargs))

    functools.update_wrapper(call, method)
    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncGenerator[Value, None]],
) -> Callable[Concatenate["Client", Arguments], Generator[Value, None, None]]:
    def iterate(
        self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Generator[Value, None, None]:
        # A caller that stops early drops `values`, and asyncio then closes it on its own loop.
        # Waiting for that here could deadlock: a collection may run in that loop's thread.
        values = method(self._client, *args, **kwargs)
        while (value := _run(lambda: anext(values, None))) is not None:
            yield value

    functools.update_wrapper(iterate, method)
    return iterate


class Client:
    """A Citeloop service, for blocking programs. Threads may share one.

    It has the arguments and the methods of `AsyncClient`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retry_for: float = 60,
    ) -> None:
        self._client = AsyncClient(url, api_key, timeout=timeout, retry_for=retry_for)
        self.url = self._client.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # While the interpreter ends, daemon threads no longer run.
        if not sys.is_finalizing():
            self.close()

    close = _blocking(AsyncClient.aclose)
    submit = _blocking(AsyncClient.submit)
    ask = _blocking(AsyncClient.ask)
    trace = _iterating(AsyncClient.trace)
    job = _blocking(AsyncClient.job)
    cancel = _blocking(AsyncClient.cancel)
    queries = _blocking(AsyncClient.queries)
    index_jobs = _blocking(AsyncClient.index_jobs)
    observation = _blocking(AsyncClient.observation)
    search = _blocking(AsyncClient.search)
    tables = _blocking(AsyncClient.tables)
    query_tables = _blocking(AsyncClient.query_tables)
    review = _blocking(AsyncClient.review)
    reviews = _blocking(AsyncClient.reviews)
    review_rows = _blocking(AsyncClient.review_rows)
    export_review = _blocking(AsyncClient.export_review)
    delete_review = _blocking(AsyncClient.delete_review)
    index = _blocking(AsyncClient.index)
    upload = _blocking(AsyncClient.upload)
    documents = _blocking(AsyncClient.documents)
    download = _blocking(AsyncClient.download)
    page_image = _blocking(AsyncClient.page_image)
    read = _blocking(AsyncClient.read)
    delete_document = _blocking(AsyncClient.delete_document)
    threads = _blocking(AsyncClient.threads)
    thread = _blocking(AsyncClient.thread)
    delete_thread = _blocking(AsyncClient.delete_thread)
    memories = _blocking(AsyncClient.memories)
    memory = _blocking(AsyncClient.memory)
    delete_memory = _blocking(AsyncClient.delete_memory)
    clear_memories = _blocking(AsyncClient.clear_memories)
    give_feedback = _blocking(AsyncClient.give_feedback)
    me = _blocking(AsyncClient.me)
    audit = _blocking(AsyncClient.audit)
    usage = _blocking(AsyncClient.usage)
    feedback = _blocking(AsyncClient.feedback)
    readiness = _blocking(AsyncClient.readiness)
