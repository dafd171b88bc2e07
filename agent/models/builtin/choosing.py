"""Asks the model what to do next. It writes one line, such as `find: KX-204`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llama_index.core.tools import ToolMetadata

from agent.models.builtin.prompt import Prompt, any_of, as_plain_text, literal, one_line
from agent.models.builtin.transcript import ToolUse, Transcript
from citeloop.wording import without_markers

# The commands that call no tool.
GREET, REWORD, STOP = "hello", "reword", "stop"
# Short for `open: .`, which a small model does not think of.
LIST = "list"

_ARGUMENT_CHARACTERS = 240
_REMARK_CHARACTERS = 200
# The model copies the last message into its argument, so no argument may begin as this does.
_MISS = "(no answer there)"
_DOCUMENT_TOOLS = ("vector_search", "file_search", "file_read")
_MISSES_IN_DOCUMENTS = 2
_WORD = re.compile(r"-{0,2}\w+\+*")
_MESSAGE_WORDS, _PHRASE_WORDS = 120, 8

# Each word is one token, and no two begin alike, so that the model's first token is its choice.
_STANDARD = {
    "vector_search": ("search", "looks up any question or topic"),
    "file_search": ("find", "finds an exact code, ID or quoted phrase"),
    "file_read": ("open", "reads a file whose name is given"),
    "web_search": ("web", "asks the internet, if the documents have no answer"),
}
_RESERVED = {GREET, REWORD, STOP, LIST, *(word for word, _ in _STANDARD.values())}

# Each is a message and the commands that followed it. All but the last of those missed.
# The model leans towards the last example, so that is the usual case.
_EXAMPLES = (
    (
        "When did the Danube flood?",
        ["search: When did the Danube flood?", "find: Danube", "web: Danube flood", STOP],
    ),
    ("Hi!", ["hello: Hello! Ask me about your documents."]),
    ("What does fault KX-20 mean?", ["find: KX-20", "search: fault KX-20"]),
    ("List the fire exits", ["search: What are the fire exits?"]),
    ("Which files mention tide.level?", ["find: tide.level"]),
    ("Summarise plan.pdf", ["open: plan.pdf"]),
    ("Can I bring a dog?", ["search: Can I bring a dog?"]),
    ("What files do you know?", [LIST]),
    ("What is in notes.txt?", ["open: notes.txt"]),
    ("Who approves overtime?", ["search: Who approves overtime?"]),
)
_THREAD_EXAMPLES = (
    ("Before: What is the bonus?\nNow: And who pays it?", ["search: Who pays the bonus?"]),
    ("Before: What is the bonus?\nNow: Say it more briefly", [REWORD]),
    ("Before: What is the bonus?\nNow: When is lunch?", ["search: When is lunch?"]),
)
_MISNAMED_EXAMPLE = (
    "Read map.txt",
    "open: map.txt",
    "'map.txt' is not among the documents. Did you mean 'old/maps.txt'?",
    "open: old/maps.txt",
)


@dataclass(frozen=True)
class Command:
    word: str
    meaning: str
    tool: ToolMetadata | None = None
    takes_text: bool = False

    def term(self, message: str) -> str:
        if not self.takes_text:
            return literal(self.word)
        argument = f"[^ (\\n] [^\\n]{{0,{_ARGUMENT_CHARACTERS}}}"
        # Left free, the model looks for the answer that it half remembers.
        if self.word == _STANDARD["file_search"][0] and (phrases := _phrases(message)):
            argument = any_of(map(literal, phrases))
        return f"{literal(f'{self.word}: ')} {argument}"


_GREETING = Command(GREET, "replies to hello or thanks", takes_text=True)
_GIVING_UP = Command(STOP, "gives up")


@dataclass(frozen=True)
class ChosenCommand:
    command: Command
    text: str


class CommandSet:
    """The commands for a run's tools. The same tools give the same prefix, for the cache."""

    def __init__(self, tools: Sequence[ToolMetadata]) -> None:
        self._calls = [command for tool in tools for command in _commands_for(tool)]

    def prompt(self, transcript: Transcript) -> Prompt:
        listed = [*self._calls, _GREETING, _GIVING_UP]
        system = [
            "Turn each message into one command.",
            *(f"{command.word}: {command.meaning}" for command in listed),
            transcript.instructions,
        ]
        turns = [*self._lay_out(_EXAMPLES), *self._own_examples()]
        # These two come last, so that the prefix before them stays in the cache.
        if transcript.earlier:
            turns += self._lay_out(_THREAD_EXAMPLES)
        if any(map(_suggests_a_name, transcript.tool_uses)):
            turns += _MISNAMED_EXAMPLE
        turns.append(message := _message(transcript))
        follows_lead = False
        for use in transcript.tool_uses:
            if not follows_lead:  # Such a search was not the model's choice.
                turns += [_line(use), _outcome(use)]
            follows_lead = bool(use.lead)
        terms = any_of(command.term(message) for command in self._allowed(transcript))
        return Prompt("\n".join(system).strip(), turns, 128, f'root ::= {terms} "\\n"?')

    def read(self, reply: str, transcript: Transcript) -> ChosenCommand:
        word, _, text = reply.strip().partition(":")
        commands = {command.word: command for command in self._allowed(transcript)}
        # Only a reply that the window cut short names no command.
        return ChosenCommand(commands.get(word, _GIVING_UP), "." if word == LIST else text.strip())

    def _allowed(self, transcript: Transcript) -> list[Command]:
        allowed = self._worth_trying(transcript.tool_uses)
        if transcript.tool_uses or not allowed:
            allowed.append(_GIVING_UP)
        if not (transcript.tool_uses or transcript.rejections):
            allowed.append(_GREETING)
            if transcript.earlier and transcript.recalled:
                allowed.append(Command(REWORD, "says the last answer in another way"))
        return allowed

    def _worth_trying(self, tool_uses: Sequence[ToolUse]) -> list[Command]:
        """Left free, the model repeats the call that missed until the steps run out."""
        missed = [use.tool for use in tool_uses if not (_suggests_a_name(use) or use.lead)]
        spent = set(missed)
        if sum(tool in _DOCUMENT_TOOLS for tool in missed) >= _MISSES_IN_DOCUMENTS:
            spent.update(_DOCUMENT_TOOLS)
        untried = [c for c in self._calls if c.tool and c.tool.get_name() not in spent]
        # With no other tool to turn to, the second try is one with other words.
        return untried or (list(self._calls) if len(missed) == 1 else [])

    def _own_examples(self) -> Iterator[str]:
        """A tool that is only listed, and never shown in use, is not chosen."""
        for command in self._calls:
            if command.tool and command.tool.get_name() not in _STANDARD:
                argument = text_argument(command.tool)
                yield command.meaning
                yield f"{command.word}: {argument}" if argument else command.word

    def _lay_out(self, examples: Sequence[tuple[str, list[str]]]) -> Iterator[str]:
        """Without the lines that would show a tool which this run lacks."""
        words = {GREET, REWORD, STOP, *(command.word for command in self._calls)}
        for message, lines in examples:
            kept = [line for line in lines if line.partition(":")[0] in words]
            for position, line in enumerate(kept):
                yield from (_MISS if position else message, line)


def text_argument(tool: ToolMetadata) -> str | None:
    """The name of the tool's only required argument, if that is free text."""
    schema = tool.get_parameters_dict()
    match schema.get("required", []):
        case [name] if schema["properties"][name].get("type") == "string":
            return None if "enum" in schema["properties"][name] else str(name)
    return None


def arguments_prompt(tool: ToolMetadata, transcript: Transcript) -> Prompt:
    """For a user's tool that one line of text cannot call."""
    schema: dict[str, Any] = tool.get_parameters_dict()
    system = (
        f"Write the arguments of {tool.get_name()} for the message, as JSON. "
        f"{one_line(tool.description)}\n{json.dumps(schema['properties'], ensure_ascii=False)}"
    )
    return Prompt(system, [_message(transcript)], 256, json_schema=schema)


def _commands_for(tool: ToolMetadata) -> Iterator[Command]:
    name = tool.get_name()
    meaning = _STANDARD[name][1] if name in _STANDARD else one_line(tool.description, 200)
    yield Command(_word_for(name), meaning, tool, takes_text=bool(text_argument(tool)))
    if name == "file_read":
        yield Command(LIST, "shows which documents there are", tool)


def _word_for(tool: str) -> str:
    if tool in _STANDARD:
        return _STANDARD[tool][0]
    return f"{tool}_tool" if tool in _RESERVED else tool


def _line(use: ToolUse) -> str:
    arguments = ", ".join(map(str, use.arguments.values()))
    return f"{_word_for(use.tool)}: {arguments}".removesuffix(": ")


def _message(transcript: Transcript) -> str:
    if not transcript.earlier:
        return transcript.question
    before = " ".join(
        one_line(text, _ARGUMENT_CHARACTERS)
        for question, answer in transcript.earlier[-1:]
        for text in (question, without_markers(answer))
    )
    return f"Before: {before}\nNow: {transcript.question}"


def _phrases(message: str) -> list[str]:
    """Each run of a few words. The last ones, since a long message ends with its question."""
    text = as_plain_text(one_line(message))
    words = list(_WORD.finditer(text))[-_MESSAGE_WORDS:]
    runs = (
        text[first.start() : last.end()]
        for at, first in enumerate(words)
        for last in words[at : at + _PHRASE_WORDS]
    )
    return list(dict.fromkeys(runs))


def _outcome(use: ToolUse) -> str:
    """Near-miss names and what a user's tool says are worth their tokens. The rest only missed."""
    is_own_remark = use.tool not in _STANDARD and use.remark and not use.snippets
    if is_own_remark or _suggests_a_name(use):
        return one_line(use.remark, _REMARK_CHARACTERS)
    return _MISS


def _suggests_a_name(use: ToolUse) -> bool:
    return use.tool == "file_read" and use.remark.endswith("?")
