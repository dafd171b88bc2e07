"""Asks the model for the answer in a few snippets, which the prompt calls notes.

It names its snippet first, then copies from it.
"""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from agent.evidence.question import Question
from agent.evidence.sentences import is_label, is_prose, split_sentences
from agent.models.builtin.prompt import Prompt, any_of, as_plain_text, literal, one_line
from agent.models.builtin.transcript import Snippet, ToolUse, Transcript
from citeloop.wording import without_markers

NOT_STATED = "Not stated."

_ANSWER_TOKENS = 200
_LONGEST_QUOTE = 400
_SYSTEM = (
    "Answer the question by copying from the notes, word for word. "
    f"If the notes do not say, reply: {NOT_STATED}"
)
_SUMMARY_SYSTEM = "Answer in two short sentences, with the main facts of the notes in their words."
_EXAMPLE = (
    "[1] The mill, which Edda Voss bought in 1911, closed in 1954 after a fire in the dye house, "
    "and is now a museum.\nQuestion: When was the mill shut?",
    "[1] The mill closed in 1954 after a fire in the dye house.",
)
# After a closing colon, the model would go on in lines that it is not given.
_ONE_LINE = r"[^ \n\[:] ([^\n\[]* [^ \n\[:])?"
# The full stop of "4.50" or of "Dr. Voss" ends no sentence.
_SENTENCE = r'([^.\n\[] | "." [^ \n\[] | [A-Z] [a-z]? ". ")+ "."'
_TWO_SENTENCES = f'{_SENTENCE} (" " {_SENTENCE})?'
_HEADING = re.compile(r"^#{1,6} (.*)", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")
# A table's row, a field with its value, or a list with the line before it.
_RECORD = re.compile(r"\||[^|]+: \S")
_CITED = re.compile(r"(\[\d+\]) (.*)")


def answer_prompt(transcript: Transcript, use: ToolUse) -> Prompt:
    """After the check has sent a draft back, the model may only quote the best snippet."""
    sums_up = is_summary(transcript, use)
    is_survey, is_pattern = Question.read(transcript.question).is_survey, use.tool == "file_search"
    if use.rejections:
        grammar = _quoting(use.snippets[:1], with_sources=is_pattern)
    elif is_survey and (is_pattern or use.tool == "vector_search"):
        # Asked to find, compare or list from a few sentences, the model makes up the rest.
        grammar = _quoting(use.snippets, with_sources=is_pattern)
    else:
        grammar = _wording(use.snippets, _TWO_SENTENCES if sums_up else _ONE_LINE)
    earlier = [f"Earlier question: {question}" for question, _ in transcript.earlier[-1:]]
    lines = [
        one_line(use.remark),
        *_lay_out(use.snippets, with_sources=is_pattern),
        *earlier,
        f"Question: {transcript.question}",
    ]
    asked = "\n".join(filter(None, lines))
    if sums_up:
        return _prompt(transcript, _SUMMARY_SYSTEM, [asked], grammar)
    return _prompt(transcript, _SYSTEM, [*_EXAMPLE, asked], grammar)


def rewording_prompt(transcript: Transcript) -> Prompt:
    """The thread's last answer once more, in the way that the new message asks for."""
    question, answer = transcript.earlier[-1]
    snippets = [
        snippet for snippet in transcript.recalled if f"[{snippet.n}]" in answer
    ] or transcript.recalled
    asked = "\n".join([*_lay_out(snippets), f"Question: {question}"])
    answered = f"[{snippets[0].n}] {one_line(without_markers(answer))}"
    turns = [*_EXAMPLE, asked, answered, transcript.question]
    return _prompt(transcript, _SYSTEM, turns, _wording(snippets, _ONE_LINE))


def side_by_side(snippets: Sequence[Snippet], verdict: str) -> str:
    """A comparison is its two quotes, under its verdict if it has one."""
    markers = "".join(f"[{snippet.n}]" for snippet in snippets)
    quotes = (f"- {one_line(snippet.text)} [{snippet.n}]" for snippet in snippets)
    return "\n".join([*([f"{verdict.removesuffix('.')}. {markers}\n"] if verdict else []), *quotes])


def split_reply(reply: str) -> tuple[str, str]:
    """The answer so far and its marker. Both are empty until the answer has begun."""
    # With a model that can think, the server leaves the line break after its empty thought.
    cited = _CITED.match(reply.lstrip())
    return (cited[2].strip(), cited[1]) if cited else ("", "")


def is_summary(transcript: Transcript, use: ToolUse) -> bool:
    """Told to copy, the model would give a file's first sentence. A listing it should copy."""
    is_file = use.tool == "file_read" and PurePosixPath(use.snippets[0].source).suffix
    return bool(is_file) and Question.read(transcript.question).is_survey


def _prompt(transcript: Transcript, task: str, turns: list[str], grammar: str) -> Prompt:
    system = f"{task}\n{transcript.instructions}".strip()
    root = f'root ::= ({grammar} | {literal(NOT_STATED)}) "\\n"?'
    return Prompt(system, turns, _ANSWER_TOKENS, root)


def _lay_out(snippets: Sequence[Snippet], with_sources: bool = False) -> list[str]:
    """A snippet on one line, since the model lays its answer out as the notes are."""
    lines = []
    for snippet in snippets:
        place = f"The file {snippet.source} says: " if with_sources and snippet.source else ""
        lines.append(f"[{snippet.n}] {place}{' '.join(_sentences(snippet))}")
    return lines


def _sentences(snippet: Snippet) -> list[str]:
    """A label is joined to the sentence below it, and a list to the line that leads into it."""
    headings = {one_line(heading) for heading in _HEADING.findall(snippet.text)}
    text = _HEADING.sub(r"\1", snippet.text)
    sentences: list[str] = []
    before, in_list = "", False
    for start, end in split_sentences(text):
        line = one_line(text[start:end])
        item = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
        is_title = is_label(before) or (before in headings and not is_prose(before))
        is_item = bool(bullet) or (is_label(line) and (in_list or before.endswith(":")))
        if is_item and in_list:
            sentences[-1] = f"{sentences[-1].rstrip('.,;')}; {item}"
        elif (is_item and (is_title or before.endswith(":"))) or (
            is_title and not in_list and (is_prose(line) or line.endswith(":"))
        ):
            sentences[-1] = f"{sentences[-1].removesuffix(':')}: {item}"
        else:
            sentences.append(item)
        before, in_list = line, is_item
    return sentences


def _wording(snippets: Sequence[Snippet], form: str) -> str:
    return any_of(literal(f"[{snippet.n}] ") for snippet in snippets) + f" {form}"


def _quoting(snippets: Sequence[Snippet], with_sources: bool) -> str:
    quotes = [
        literal(as_plain_text(f"[{snippet.n}] {place}{sentence}"))
        for snippet in snippets
        for place in [f"{snippet.source}: " if with_sources and snippet.source else ""]
        for sentence in _sentences(snippet)
        if (is_prose(sentence) or _RECORD.match(sentence))
        and not sentence.endswith(("?", ":"))
        and len(sentence) <= _LONGEST_QUOTE
    ]
    return any_of(quotes or [literal(NOT_STATED)])
