"""Scripts whose letters are not drawn in the order in which they are typed."""

import re
import unicodedata
from collections.abc import Sequence

from citeloop.readers.pdf.page import Span

_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_INDIC = "\u0900-\u109f\u1780-\u17ff"  # With Thai, Lao, Tibetan, Myanmar and Khmer.

RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
INDIC = re.compile(f"[{_INDIC}]")
SHAPED = re.compile(f"[{_RIGHT_TO_LEFT}{_INDIC}]")
UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")

# Over a line's glyphs as R (right to left), L (other letters), D (digits), S (a separator within
# a number), P (a sign that goes with one) and N (anything else).
_AGAINST_RIGHT_TO_LEFT = re.compile("D*L(?:[^R]*[LD])?|P?D+(?:SD+)*P?")
_AGAINST_LEFT_TO_RIGHT = re.compile("R(?:[^L]*R)?")
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "P"}
_ALEF = "اأإآ"
_WORD_GAP = 0.12  # In font sizes.


def is_right_to_left(text: str) -> bool:
    found = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return bool(found) and 2 * found >= sum(map(str.isalpha, text))


def typed_order(glyphs: Sequence[Span]) -> str:
    """The text of single glyphs that stand side by side, in the order of reading."""
    if not any(RIGHT_TO_LEFT.match(glyph.text) for glyph in glyphs):
        # A vowel may be drawn before its consonant, so here the order of drawing is the best.
        return "".join(_spaced(sorted(glyphs, key=lambda glyph: glyph.order)))
    shown = _spaced(_clusters(glyphs))
    if is_right_to_left("".join(shown)):
        return "".join(_from_the_right(shown))
    for match in _AGAINST_LEFT_TO_RIGHT.finditer(_kinds(shown)):
        inner = shown[match.start() : match.end()]
        shown[match.start() : match.end()] = _from_the_right(inner)
    return "".join(shown)


def has_false_letters(text: str) -> bool:
    """A wrong character map shows in Arabic, whose stretching strokes then repeat a letter."""
    words = re.findall("[\u0621-\u063f\u0641-\u064a]{2,}", text)
    impossible = sum(bool(re.search(r"(.)\1\1|ة.", word)) for word in words)
    return impossible > max(2, 0.03 * len(words))


def _clusters(glyphs: Sequence[Span]) -> list[Span]:
    """From left to right, a ligature as one, and each letter with its marks."""
    letters: list[Span] = []
    marks = []
    for glyph in sorted(glyphs, key=lambda glyph: (glyph.centre, glyph.order)):
        if glyph.text and unicodedata.combining(glyph.text[0]):
            marks.append(glyph)
        elif letters and letters[-1][1:3] == glyph[1:3]:
            letters[-1] = glyph._replace(text=letters[-1].text + glyph.text)
        else:
            letters.append(glyph)
    letters = [letter._replace(text=_ligature(letter.text)) for letter in letters]
    for mark in marks if letters else ():
        at = min(range(len(letters)), key=lambda n: abs(letters[n].centre - mark.centre))
        letters[at] = letters[at]._replace(text=letters[at].text + mark.text)
    return letters or marks


def _ligature(text: str) -> str:
    """PDFium reverses a line letter by letter, and so also the letters of one glyph.

    It spares the few that Unicode has a code for, of which these two are in common use.
    """
    is_in_order = text == "الله" or (len(text) == 2 and text[0] == "ل" and text[1] in _ALEF)
    return text[::-1] if RIGHT_TO_LEFT.match(text) and not is_in_order else text


def _spaced(glyphs: Sequence[Span]) -> list[str]:
    pieces, reach = [glyphs[0].text], glyphs[0].right
    for glyph in glyphs[1:]:
        pieces += [" ", glyph.text] if glyph.left - reach > _WORD_GAP * glyph.size else [glyph.text]
        reach = max(reach, glyph.right)
    return pieces


def _kinds(pieces: Sequence[str]) -> str:
    return "".join(_KINDS.get(unicodedata.bidirectional(p[:1] or " "), "N") for p in pieces)


def _from_the_right(pieces: Sequence[str]) -> list[str]:
    """Numbers and Latin words keep their own direction."""
    result = list(pieces)
    for match in _AGAINST_RIGHT_TO_LEFT.finditer(_kinds(pieces)):
        result[match.start() : match.end()] = pieces[match.start() : match.end()][::-1]
    return result[::-1]
