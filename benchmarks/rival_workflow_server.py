"""The agent on `llama-agents-server`, with its SQLite store.

That server persists a workflow's own context, which cannot hold our run. So the whole run is one
step of an outer workflow: its events are stored and streamed, but a crash would start it afresh.
"""

import asyncio
import gc
import sys

from llama_agents.server import SqliteWorkflowStore, WorkflowServer
from workflows import Context, Workflow, step
from workflows.events import Event, StartEvent, StopEvent

from agent.loop.request import RunRequest
from agent.loop.runner import Runner
from citeloop.settings import load_settings


class Traced(Event):
    text: str


class Streamer:
    def __init__(self, context):
        self._context = context

    async def record(self, events, **_):
        for event in events:
            self._context.write_event_to_stream(Traced(text=event.model_dump_json()))


async def serve(port):
    settings = load_settings()
    runner = Runner(settings)
    await runner.warm_up()
    gc.freeze()  # As our worker does.

    class Answering(Workflow):
        @step
        async def answer(self, ctx: Context, ev: StartEvent) -> StopEvent:
            conclusion = await runner.run(RunRequest(ev.question), Streamer(ctx))
            return StopEvent(result=conclusion.result.model_dump(mode="json"))

    server = WorkflowServer(workflow_store=SqliteWorkflowStore(str(settings.home / "runs.db")))
    server.add_workflow("answer", Answering(timeout=None), additional_events=[Traced])
    await server.serve("127.0.0.1", port, {"log_level": "warning"})


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
