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
_EXPONENT = re.compile(r" *[-+−]?[0-9]+ *")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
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
    """Raised digits stay raised, or a million, 10⁶, would read as 106."""
    return text.translate(_RAISED) if _EXPONENT.fullmatch(text) else text
