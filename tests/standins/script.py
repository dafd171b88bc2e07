"""What a scripted model is asked and what it replies, whatever the wire format."""

import re
import threading
from dataclasses import dataclass, field

# How the agent's own messages to the model begin: a rejection, a reflection, a last turn.
NOTE_PREFIX = "(Citeloop)"

_EVIDENCE = re.compile(r"^\[(\d+)\] (.*?)(?=^\[\d+\] |\Z)", re.MULTILINE | re.DOTALL)


class RefusedError(Exception):
    """The real service would answer this request with a 400."""


class UnsupportedError(RefusedError):
    """A 400 that no client can foresee, and from which it should recover."""


@dataclass
class Prompt:
    system: str
    messages: list[tuple[str, str]]
    """Each is (role, text); the role is user, assistant or tool."""
    tools: list[str]
    temperature: float | None
    body: dict = field(repr=False)

    @property
    def is_completion(self):
        """A synthesis, and not a step of the loop."""
        return not self.system

    @property
    def is_judgement(self):
        """Only the loop's system prompt tells of its notes."""
        return bool(self.system) and NOTE_PREFIX not in self.system

    @property
    def question(self):
        return self.messages[self._question_at][1]

    @property
    def step(self):
        """1, 2, 3 ...: read from the messages, so it holds across crashes and retries."""
        return 1 + sum(role == "assistant" for role, _ in self.messages[self._question_at :])

    @property
    def results(self):
        return [text for role, text in self.messages if role == "tool"]

    @property
    def notes(self):
        return [text for _, text in self.messages if text.startswith(NOTE_PREFIX)]

    @property
    def text(self):
        return "\n".join([self.system, *(text for _, text in self.messages)])

    @property
    def evidence(self):
        """The text under each evidence number."""
        shown = [self.system, *self.results]
        return {int(n): body for text in shown for n, body in _EVIDENCE.findall(text)}

    def number_of(self, words):
        """The number of the first evidence that holds `words`, or None."""
        found = (n for n, text in self.evidence.items() if words.lower() in text.lower())
        return next(found, None)

    @property
    def _question_at(self):
        return max(
            index
            for index, (role, text) in enumerate(self.messages)
            if role == "user" and not text.startswith(NOTE_PREFIX)
        )


@dataclass
class Call:
    tool: str
    arguments: dict | str
    """A string is sent as it stands, so it can be malformed JSON."""
    id: str | None = None


@dataclass
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    delay: float = 0
    """Seconds that the stream takes, spread over its pieces."""
    hold: threading.Event | None = None
    """The stream stalls after its first piece until this is set."""
    cut_off: bool = False
    """Ends as if the output limit was reached."""
    breaks: str | None = None
    """After the first piece: "drop" the connection, "end" it cleanly, or send an "error"."""
    stop: str | None = None
    """The provider's own word for why the reply ended."""
    thinking: str = ""
    """Streamed ahead of the text, by a model that thinks."""
    status: int = 200
    """Any other status is sent as the provider's error, with `text` as its message."""

    @property
    def words(self):
        return re.findall(r"\S+\s*|\s+", self.text)


def in_pieces(text):
    """Two at least, as a stream gives them."""
    size = min(len(text) // 2 + 1, 1000)
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]


def say(text, **manner):
    return Reply(text, **manner)


def call(tool, thought="", **arguments):
    return Reply(thought, [Call(tool, arguments)])


def fail(status, message="Scripted failure."):
    return Reply(message, status=status)


def cite(sentence, words=None, **manner):
    """Answer with `sentence`, citing the evidence that holds `words` (default: the sentence)."""

    def reply(prompt):
        n = prompt.number_of(words or sentence.rstrip("."))
        if n is None:
            return say("I could not find this in the documents.", **manner)
        return say(f"{sentence.rstrip('.')} [{n}].", **manner)

    return reply


def search_then_cite(sentence, words=None, steps=2):
    """Search for the question, and for each further step search again; then answer."""

    def search(prompt):
        return call("vector_search", query=prompt.question + "?" * (prompt.step - 1))

    return [search] * (steps - 1) + [cite(sentence, words)]
