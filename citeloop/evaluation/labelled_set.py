"""Reads a labelled set: BEIR's queries and qrels, or a file of questions with their answers."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from citeloop.errors import InvalidInputError, UnreadableFileError
from citeloop.readers.decoding import decode

Row = TypeVar("Row", bound=BaseModel)

_CORPUS = "corpus.jsonl"
_LAYOUT = "A labelled set holds questions.jsonl, or queries.jsonl with qrels.tsv."


class _Identified(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: str = Field(alias="_id")


class _CorpusRow(_Identified):
    text: str
    title: str | None = None


class _QuestionRow(_Identified):
    question: str = Field(pattern=r"\S")
    answers: list[str] = []
    supporting: list[str] = []


@dataclass(frozen=True)
class Case:
    id: str
    text: str
    relevant: dict[str, int]
    """The grade of each document that bears on it."""
    answers: list[str] | None = None
    """Empty: it must be declined. None: the set labels retrieval alone."""


@dataclass
class Corpus:
    folder: Path
    ids: dict[str, str] = field(default_factory=dict)
    """The id of each path, where the two differ."""

    def id_of(self, path: str) -> str:
        return self.ids.get(path, path)


def read_cases(folder: Path) -> list[Case]:
    if questions := _find(folder, "questions.jsonl"):
        cases = [
            Case(row.id, row.question, dict.fromkeys(row.supporting, 1), row.answers)
            for row in _rows(questions, _QuestionRow)
        ]
    else:
        queries = _find(folder, "queries.jsonl")
        qrels = _find(folder, "qrels.tsv") or _find(folder, "qrels/test.tsv")
        if not (queries and qrels):
            raise _bad_set(f"{folder} is not a labelled set. {_LAYOUT}")
        grades = _grades(qrels)
        rows = _rows(queries, _CorpusRow)
        cases = [Case(row.id, row.text, grades[row.id]) for row in rows if row.id in grades]
    if not cases:
        raise _bad_set(f"{folder} holds no labelled question. {_LAYOUT}")
    return cases


def has_corpus(folder: Path) -> bool:
    return _find(folder, _CORPUS) is not None


def write_corpus(folder: Path, target: Path) -> Corpus | None:
    """Make `target` hold the set's documents as files. None if the set brings none.

    A file that is already right is left alone, so a second run indexes nothing.
    """
    source = _find(folder, _CORPUS)
    if source is None:
        return None
    target.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(target)
    for row in _rows(source, _CorpusRow):
        title = " ".join((row.title or "").split())
        data = (f"# {title}\n\n{row.text}\n" if title else f"{row.text}\n").encode()
        file = target / _file_name(row.id)
        if not file.exists() or file.read_bytes() != data:
            file.write_bytes(data)
        corpus.ids[file.name] = row.id
    for file in target.glob("*.md"):
        if file.name not in corpus.ids:
            file.unlink()
    return corpus


def _file_name(document_id: str) -> str:
    """Ids may hold slashes, or differ only in case."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", document_id)[:60].strip("-")
    return f"{readable or 'document'}-{hashlib.sha256(document_id.encode()).hexdigest()[:8]}.md"


def _find(folder: Path, name: str) -> Path | None:
    return next((file for file in (folder / name, folder / f"{name}.gz") if file.is_file()), None)


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    try:
        data = file.read_bytes()
        text = decode(gzip.decompress(data) if file.suffix == ".gz" else data)
    except (OSError, EOFError, UnreadableFileError, zlib.error) as error:
        raise _bad_set(f"Cannot read {file} ({error}). Save it as UTF-8.") from None
    lines = re.split(r"\r\n?|\n", text)  # A JSON string may hold the other breaks of splitlines().
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _rows(file: Path, shape: type[Row]) -> Iterator[Row]:
    for number, line in _lines(file):
        try:
            yield shape.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            what = " ".join([*map(str, problem["loc"]), problem["msg"]])
            raise _bad_set(f"Line {number} of {file} is wrong ({what}). Mend it.") from None


def _grades(file: Path) -> dict[str, dict[str, int]]:
    grades: dict[str, dict[str, int]] = {}
    for number, line in _lines(file):
        columns = line.strip().split("\t")
        if len(columns) == 3 and re.fullmatch(r"-?\d+", columns[2]):
            if (grade := int(columns[2])) > 0:
                grades.setdefault(columns[0], {})[columns[1]] = grade
        elif number > 1:
            raise _bad_set(f"Line {number} of {file} is wrong. Write query, document and grade.")
    return grades


def _bad_set(message: str) -> InvalidInputError:
    return InvalidInputError(message, code="bad_labelled_set")
