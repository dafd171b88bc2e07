"""Gives text one spelling, however it was saved."""

import re
import unicodedata

from citeloop.surrogates import valid_unicode

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_END = re.compile("\r+\n|[\r\v\f\x85\u2028\u2029]")
# Control codes, and invisible marks that would split a word for a search. Joiners and direction
# marks stay, since some scripts need them.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")
_ODD_SPACE = re.compile("[\xa0\u2007\u2009\u202f]")
_RAISED = str.maketrans(
    "0123456789+-−–=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
)
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# An exponent, or the marks of notes: -3, 1,2, (4), b. A lone e or o ends an ordinal.
_MARK = re.compile(r"(?:[-+−–=(), ]|[0-9]|(?<![a-z])[a-pr-z](?![a-z]))+")
_ORDINAL_ENDING = frozenset("eo")
_PRINTABLE_ASCII = re.compile(r"[ -~\t\n]*")


def normalise(text: str) -> str:
    if _PRINTABLE_ASCII.fullmatch(text):
        return text
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", _COLOUR_CODE.sub("", text)))
    return unicodedata.normalize("NFC", valid_unicode(_ODD_SPACE.sub(" ", text)))


def one_line(text: str) -> str:
    plain = text.isascii() and text.isprintable()  # Most cells, and quicker than any pattern.
    return " ".join((text if plain else normalise(text)).split())


def superscript(text: str) -> str:
    """Raised text stays apart from its neighbour, or 10⁶ would read as 106, and 75² as 752."""
    if _MARK.fullmatch(text) and text not in _ORDINAL_ENDING and re.search(r"\w|[-+−]", text):
        return text.translate(_RAISED)
    return f"^({text})" if re.match(r"[-+−.]?[0-9]", text) else text


def subscript(text: str, after: str) -> str:
    """Lowered digits would join a figure before them, as in 101₂. CO2 is searched for as typed."""
    return text.translate(_LOWERED) if after[-1:].isdigit() else text
