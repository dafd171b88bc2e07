"""The workload of the queue's benchmarks: invented lockers, questions on them, and a script."""

import itertools
import re

from tests.standins import call, cite

NAMES = [
    (first + second).title()
    for first, second in itertools.product(
        ["bar", "cel", "dor", "fen", "gal", "hol", "jun", "kes", "lom", "mar"],
        ["adin", "brook", "cott", "dale", "ewick", "ford", "grove", "holm", "iver", "mont"],
    )
]
GREETING = "Hello!"
REVIEW_QUESTION = "What is the door code of this locker?"
POISON = "Will you crash?"


def fact(name):
    return f"The door code of the {name} locker is {10_000 + 797 * NAMES.index(name)}"


def question(number):
    return f"What is the door code of the {NAMES[number % len(NAMES)]} locker?"


def is_right(number, result):
    """Whether a query's result, as JSON, is the scripted answer to `question(number)`."""
    expected = re.escape(fact(NAMES[number % len(NAMES)])) + r" \[\d+\]\."
    return result["outcome"] == "answered" and bool(re.fullmatch(expected, result["answer"]))


def write_documents(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        (folder / f"{name}.md").write_text(
            f"# {name}\n\n{fact(name)}. It is changed each spring.\n"
        )


async def look_up(name: str) -> str:
    """Look a locker up, at no cost."""
    return f"{fact(name.title())}."


def script(prompt):
    """Three steps: two tool calls, and an answer. With `look_up` on offer, it is called twice."""
    if prompt.question == GREETING:
        return "Hello! What would you like to know?"
    if prompt.question == POISON:
        return call("crash", reason="poison")
    if prompt.question == REVIEW_QUESTION:
        found = re.search(r"The door code of the \w+ locker is \d+", "".join(prompt.results))
        return cite(f"{found[0]}.") if found else call("vector_search", query=prompt.question)
    name = prompt.question.split()[-2]
    thought = "I will look this locker up in the documents before I answer."
    if "look_up" in prompt.tools:
        calls = [call("look_up", thought, name=name), call("look_up", thought, name=name.lower())]
    else:
        calls = [
            call("vector_search", thought, query=prompt.question),
            call("file_search", thought, pattern=f"{name} locker"),
        ]
    return [*calls, cite(f"{fact(name)}.")]
