"""Finds secrets, personal data and denied patterns by their shape.

Every repetition is bounded or anchored, since the text may be written to make a search slow.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps

import re2

from agent.evidence.sentences import Span

Finder = Callable[[str], Iterable[Span]]

# The token buffer relies on these three: but for a key block, a secret lies within one run of
# printable ASCII of this size, and is known from that run and so many characters before it.
KEY_BLOCK_OPENING = "-----BEGIN"
SECRET_SIZED_WORD = re.compile(r"[!-~]{8}")
SECRET_CONTEXT = 100

# Where a pattern has a group, the group is the secret and the rest is its label.
_SECRETS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]+-----|\Z)",
        # A line of a key block whose opening fell in another chunk.
        r"(?m)^(?=.{0,63}[a-z])(?=.{0,63}[A-Z])(?=.{0,63}\d)[A-Za-z0-9+/]{64,70}={0,2}(?=\r?$)",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|tvly-|[sr]k_(?:live|test)_)[\w-]{16,}",
        r"(?<![A-Za-z0-9])(?:sk-(?=[\w-]{0,80}[A-Z\d])[\w-]{20,}|(?:hf|npm)_[A-Za-z0-9]{30,})",
        r"AIza[\w-]{35}",
        r"(?<![A-Za-z0-9_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
        r"hooks\.slack\.com/services/([\w/]{20,})",
        r"\w\w://[^\s:/@]{0,100}:([^\s/@]{1,200})@",
        r"\bBearer ((?=[\w.~+/-]{0,80}\d)[\w.~+/-]{20,}=*)",
        r"(?i)(?:api|access|secret|account|auth|client)[ _-]?(?:key|token|secret)"
        r"""["'`*]{0,3} {0,3}(?:[:=]|is)[ "'`*]{0,5}((?=[\w+/-]{0,80}\d)[\w+/-]{16,}=*)""",
    )
]

_EMAIL = re.compile(
    r"(?<![A-Za-z0-9À-ɏ.%+'-])[A-Za-z0-9À-ɏ][A-Za-z0-9À-ɏ_.%+'-]{0,63}"
    r"@(?:[A-Za-z0-9À-ɏ-]{1,63}\.){1,8}[A-Za-z]{2,24}"
)
_SOCIAL_SECURITY = re.compile(r"(?<![\w-])\d{3}-\d{2}-\d{4}(?![\w-])", re.ASCII)
_PHONE = re.compile(
    r"(?<![\w.+-])(?:\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}"
    r"|\(?0[1-9]\d{1,3}\)?[ /-]\d{3,4}[ -]?\d{3,5})(?![\w-])",
    re.ASCII,
)
_CARD = re.compile(
    r"(?<![\w.-])[2-6]\d{3}(?:(?:[ -]?\d{4}){3}|[ -]?\d{6}[ -]?\d{4,5})(?![\w-])", re.ASCII
)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.ASCII)


def on_normalized_text(find: Finder) -> Finder:
    """Let `find` read full-width letters as plain ones, and pass over invisible characters."""

    @wraps(find)
    def find_plain(text: str) -> Iterable[Span]:
        if text.isascii():
            return find(text)
        plain = [
            (letter, offset)
            for offset, character in enumerate(text)
            if unicodedata.category(character) not in ("Cf", "Cs")
            for letter in unicodedata.normalize("NFKC", character)
        ]
        spans = find("".join(letter for letter, _ in plain))
        return [(plain[start][1], plain[end - 1][1] + 1) for start, end in spans]

    return find_plain


def find_secrets(text: str) -> Iterator[Span]:
    """Machine credentials alone. A password in prose is often what the asker is looking for."""
    for pattern in _SECRETS:
        for match in pattern.finditer(text):
            yield match.span(pattern.groups)


@on_normalized_text
def find_personal_data(text: str) -> Iterator[Span]:
    for pattern in (_EMAIL, _SOCIAL_SECURITY, _PHONE):
        yield from (match.span() for match in pattern.finditer(text))
    yield from (match.span() for match in _CARD.finditer(text) if _passes_luhn(match.group()))
    yield from (match.span() for match in _IBAN.finditer(text) if _begins_with_iban(match.group()))


def denied_finder(patterns: Sequence[str]) -> Finder:
    compiled = [re2.compile(f"(?i){pattern}") for pattern in patterns]

    @on_normalized_text
    def find_denied(text: str) -> Iterator[Span]:
        for pattern in compiled:
            yield from (match.span() for match in pattern.finditer(text) if match.group())

    return find_denied


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _begins_with_iban(candidate: str) -> bool:
    """The pattern may have taken in a following word, such as BIC or EUR."""
    for spaced in (candidate, candidate.rpartition(" ")[0]):
        code = spaced.replace(" ", "")
        if code and int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1:
            return True
    return False
