"""How often the built-in model is right and how often it declines, on a set of questions.

With --baseline it is shown the same sentences of one search for the question, and its reply
stands unchecked.
"""

import asyncio
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

import citeloop
from agent.check import AnswerCheck
from agent.evidence.observation import Observation, Shown
from agent.loop.conversation import snippet_of
from agent.loop.excerpts import condense
from agent.loop.state import RunState
from agent.models.builtin import BuiltinModel
from agent.models.builtin.model import DECLINE
from agent.models.builtin.transcript import ToolUse, Transcript
from agent.models.profile import builtin_profile
from benchmarks import model_runs
from citeloop import stack
from citeloop.evaluation.labelled_set import read_cases, write_corpus
from citeloop.inference.encoders import load_entailment, load_relevance
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner
from citeloop.settings import load_settings


async def retrieve_once(question, knowledge, check, settings):
    state, observation = RunState(question=question), Observation()
    for passage in knowledge.search(question).results:
        evidence = state.ledger.add(source=passage.path, text=passage.text, heading=passage.heading)
        observation.shown.append(Shown(n=evidence.n))
    sentences = builtin_profile(settings).sentences_shown
    await condense(observation, state, check, sentences, threshold=0)
    snippets = [snippet_of(shown, state) for shown in observation.shown]
    search = ToolUse("vector_search", {"query": question}, snippets)
    transcript = Transcript(question=question, tool_uses=[search], is_last_step=True)
    model = BuiltinModel(settings)
    stream = await model.astream_chat([], transcript=transcript)
    *_, reply = [response async for response in stream]
    await model.aclose()
    answer = reply.message.content
    return {"outcome": "declined" if answer == DECLINE else "answered", "answer": answer}


def cpu_seconds():
    """Of this process and its servers. Other work on the machine changes it less than the clock."""
    total, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def run(cases, arguments, folder):
    def run_rows(ask):
        def timed(question):
            before = cpu_seconds()
            return ask(question) | {"cpu_seconds": round(cpu_seconds() - before, 1)}

        questions = [case.text for case in cases]
        model_runs.run_rows(questions, timed, arguments.log, arguments.minutes)

    write_corpus(arguments.data, folder / "data")
    own = {"data": folder / "data", "home": folder / "home", "model": arguments.model}
    settings = load_settings(**own)
    if not arguments.baseline:
        with citeloop.Agent(**own, **model_runs.SETTINGS) as agent:
            return run_rows(lambda question: model_runs.ask_agent(agent, question, settings))
    with stack.hold(settings, {"chroma", "model"}) as settings:
        sync_folder(settings)
        parts = (
            KnowledgeBase(settings).view(Owner()),
            AnswerCheck(load_relevance(settings), partial(load_entailment, settings)),
            settings,
        )
        return run_rows(lambda question: asyncio.run(retrieve_once(question, *parts)))


def report(cases, rows):
    by_question = {row["question"]: row for row in rows}
    pairs = [(by_question[case.text], case.answers) for case in cases if case.text in by_question]
    answerable = [row for row, answers in pairs if answers]
    unanswerable = [row for row, answers in pairs if not answers]
    right = sum(model_runs.is_right(*pair) for pair in pairs)
    given = sum(row["outcome"] == "answered" for row, _ in pairs)
    quotes = [verbatim for row, _ in pairs for verbatim in row.get("verbatim", ())]
    print(f"{len(pairs)} of {len(cases)} rows done")
    print(f"right: {right} of {len(answerable)} answerable")
    print(f"right among the answers given: {right} of {given} ({right / max(given, 1):.0%})")
    if sides := sum(model_runs.is_two_quotes(row) for row, _ in pairs):
        print(f"of those given, {sides} are two quotes with no verdict, and do not count as right")
    if quotes:
        print(f"verbatim quotes: {quotes.count(True)} of {len(quotes)}")
    for name, group in (("answerable", answerable), ("unanswerable", unanswerable)):
        declined = sum(row["outcome"] == "declined" for row in group)
        seconds = median([row["seconds"] for row in group] or [0])
        print(f"{name}: {declined} of {len(group)} declined, median {seconds:.1f} s")
    print(f"median load average: {median(row['load'] for row, _ in pairs):.1f}")


def main():
    parser = model_runs.argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl.gz and questions.jsonl")
    parser.add_argument("--rows", type=int, nargs=2, default=(0, 60), metavar=("START", "STOP"))
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--folder", type=Path, help="keeps the documents and their index")
    arguments = parser.parse_args()
    cases = read_cases(arguments.data)[slice(*arguments.rows)]
    if {case.text for case in cases} - {r["question"] for r in model_runs.read_log(arguments.log)}:
        with tempfile.TemporaryDirectory() as folder:
            run(cases, arguments, arguments.folder or Path(folder))
    report(cases, model_runs.read_log(arguments.log))


if __name__ == "__main__":
    main()
