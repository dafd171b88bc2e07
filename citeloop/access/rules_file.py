"""Reads the file that CITELOOP_ACCESS_RULES names. Any doubt is an error, which opens nothing."""

import re
import tomllib
from functools import lru_cache
from typing import Annotated, Literal

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from citeloop.access.rules import AccessRules, PathRule, canonical
from citeloop.errors import ConfigurationError
from citeloop.settings import Settings
from citeloop.wording import reason_of

_RULE_HEADER = re.compile(r"\s*\[\[\s*[\"']?rule[\"']?\s*\]\]")
# Valid in a .gitignore, where they match nothing that their writer meant.
_IDLE_PATTERN = re.compile(r"^\s|^$|^#|^!?\.\.?(/|$)|^/$|//|\\\w|/, ")


class RulesFileError(ConfigurationError):
    """Someone may be in the midst of editing the file, so a job waits for it a while."""


class _RulesError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"Line {line} is not valid: {cause}")


def _check_patterns(patterns: list[str]) -> list[str]:
    try:
        includes = any(each.include for each in GitIgnoreSpec.from_lines(patterns).patterns)
    except (ValueError, re.error):
        includes = False
    if not includes or any(map(_IDLE_PATTERN.search, patterns)):
        raise ValueError("write patterns as in .gitignore, such as finance/ or *.xlsx")
    return patterns


class _RuleTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    paths: Annotated[list[str], AfterValidator(_check_patterns)]
    readers: list[str]


class _RulesDocument(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    default: Literal["allow", "deny"] = "allow"
    groups: dict[str, list[str]] = {}
    rules: list[_RuleTable] = Field([], alias="rule")


def read_rules(settings: Settings) -> AccessRules | None:
    """The rules as the file has them now. None if no file is set."""
    if (file := settings.access_rules) is None:
        return None
    try:
        return _parse(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        cause = f"It cannot be read ({error.strerror})"
    except UnicodeError:
        cause = "It is not saved as UTF-8"
    except _RulesError as error:
        cause = str(error)
    # Any caller may see this, so it quotes nothing from the file.
    raise RulesFileError(
        f"No document can be read until {file.name}, which CITELOOP_ACCESS_RULES names, is "
        f"mended. {cause}.",
        code="bad_access_rules",
    )


@lru_cache(maxsize=2)
def _parse(text: str) -> AccessRules:
    lines = text.splitlines()
    headers = [number for number, line in enumerate(lines, 1) if _RULE_HEADER.match(line)]
    try:
        document = _RulesDocument.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        raise _RulesError(int(place[1]) if place else len(lines), "it is not TOML") from None
    except ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        cause = {
            "extra_forbidden": "write default, [groups], and [[rule]] with paths and readers",
            "missing": "a rule needs both paths and readers",
        }.get(problem["type"], reason_of(problem))
        if problem["type"] == "extra_forbidden" and problem["loc"][-1] == "default":
            cause = "move default to the top of the file"
        raise _RulesError(_line_of(problem["loc"], lines, headers), cause) from None
    if not document.rules and "default" not in document.model_fields_set:
        # An editor empties a file before it writes it.
        raise _RulesError(1, 'there is no rule. To open everything, write default = "allow"')
    starts = headers + [1] * len(document.rules)
    return AccessRules(
        [PathRule(at, r.paths, r.readers) for at, r in zip(starts, document.rules, strict=False)],
        {canonical(name): members for name, members in document.groups.items()},
        is_open=document.default == "allow",
    )


def _line_of(location: tuple[int | str, ...], lines: list[str], headers: list[int]) -> int:
    """tomllib keeps no places, so the key is looked for from the header of its rule on."""
    start, end = 1, len(lines)
    match location:
        case ("rule", int(at), *_) if at < len(headers):
            start, end = headers[at], [*headers, end + 1][at + 1] - 1
    name = [part for part in location if isinstance(part, str)][-1]
    key = re.compile(rf"[\s\[\"']*{re.escape(name)}[\s\"']*[=\].]")
    return next((n for n in range(start, end + 1) if key.match(lines[n - 1])), start)
