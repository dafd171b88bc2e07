"""What the benchmarks of the built-in model share: slow rows, kept one by one in a log."""

import argparse
import json
import os
import re
import string
import time
from pathlib import Path

from citeloop.readers import extract

# No web, which would answer what should be declined, and no memory of one row for the next.
SETTINGS = {"tools": ["vector_search", "file_search", "file_read"], "memory": False}
LONGEST_ANSWER = 40


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--log", type=Path, required=True, help="a second run goes on from it")
    parser.add_argument("--model", default="local")
    parser.add_argument("--minutes", type=float, help="start no row after this long")
    return parser


def read_log(log):
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def run_rows(questions, ask, log, minutes):
    """Log `ask(question)` for each question that the log lacks."""
    began, done = time.monotonic(), {row["question"] for row in read_log(log)}
    for question in questions:
        if question in done or (minutes and time.monotonic() - began > 60 * minutes):
            continue
        asked = time.monotonic()
        row = {"question": question} | ask(question)
        row |= {"seconds": round(time.monotonic() - asked, 1), "load": round(os.getloadavg()[0], 1)}
        with log.open("a") as file:
            print(json.dumps(row), file=file)
        print(f"{row['seconds']:5.0f} s  {row['outcome']:9} {question}", flush=True)


def ask_agent(agent, question, settings):
    query = agent.ask(question)
    if query.result is None:
        raise SystemExit(f"{question!r} failed: {query.error.message}")
    trace = agent.trace(query)
    return query.result.model_dump(include={"outcome", "answer", "citations", "steps", "usage"}) | {
        "verbatim": [is_verbatim(citation, settings) for citation in query.result.citations],
        "calls": [[event.tool, event.arguments] for event in trace if event.type == "action"],
        "results": [event.preview for event in trace if event.type == "observation"],
        "retractions": [event.reason for event in trace if event.type == "retracted"],
    }


def is_verbatim(citation, settings):
    """Held against the file itself. None for a listing or a count, which stands in no file."""
    if citation.kind != "document":
        return None
    text = extract((settings.data / citation.source).read_bytes(), citation.source, settings).text
    return text[citation.start : citation.end] == citation.quote


def is_two_quotes(row):
    """Both sides of a comparison and no verdict. It names the gold answer whichever that is."""
    return bool(re.match(r"- .*\n- ", row["answer"]))


def is_right(row, answers):
    """A gold answer stands in a short reply, as whole words, after SQuAD's normalisation."""
    reply = re.sub(r"\[\d+\]", "", row["answer"])
    if is_two_quotes(row):
        return False
    reply = reply.partition("\n\n- ")[0]  # A verdict's two quotes would name both sides.
    is_short = row["outcome"] == "answered" and len(reply.split()) <= LONGEST_ANSWER
    return is_short and any(_normalise(answer) in _normalise(reply) for answer in answers)


def _normalise(text):
    words = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return f" {' '.join(word for word in words if word not in ('a', 'an', 'the'))} "
