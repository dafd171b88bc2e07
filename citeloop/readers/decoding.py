"""Bytes to text, by chardet. Each rule around that call names the real file that needs it."""

import codecs
import contextlib
import io
import re
from itertools import islice

from citeloop.readers.errors import unsupported

_DOS_HEBREW = ("cp856", "cp862")  # They would turn Windows' "15 €" into "15 א".
_REMEDY = "If it is a document, export it as PDF from its own program"
# Mail programs name a standard, and use the characters that Windows adds to it.
_WINDOWS_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_CODE_PAGES = {20127: "ascii", 20866: "koi8-r", 50220: "iso2022_jp", 51932: "euc_jp"}
_C1_BYTE = re.compile(rb"[\x80-\x9f]")
_CONTROL_CODE = re.compile("[\0-\x07\x0e-\x19\x1c-\x1f]")
# A run of accents, a symbol or a capital inside a word, or a letter that is rare in the West.
_NOT_WESTERN = re.compile(
    r"[^\0-\x7f\xa0‘’“”–—…€£«»]{3}|[a-z][À-ÖØ-ÞŠŽŒŸ]|[ýþðìšžÝÞÐŽƒˆ˜‡¸¯\ufffd]|[¡-©«-¿†‰‹›‚„][a-z]{2}"
    r"|[a-z][¡-©¬¯±¶¹¾¿†‰‹›‚„]"
)


def decode(data: bytes) -> str:
    """Raises UnreadableFileError for bytes that are not text."""
    text = _decode(data.removeprefix(codecs.BOM_UTF8))
    # chardet takes an array of small integers for UTF-32. Zeros at the end are only padding.
    head = (text.rstrip("\0") or text)[:200_000]
    if len(_CONTROL_CODE.findall(head)) > max(2, len(head) // 50):
        raise unsupported("binary data of an unknown kind", _REMEDY)
    return text.rstrip("\0")


def decode_as(data: bytes, charset: str | None) -> str:
    """For text whose encoding is declared, which is believed if it fits."""
    with contextlib.suppress(LookupError, ValueError):
        name = codecs.lookup(charset or "ascii").name
        if charset or b"\x1b$B" not in data:
            return data.decode(_WINDOWS_SUPERSETS.get(name, name))
    return decode(data)


def windows_charset(code_page: int) -> str | None:
    if 28591 <= code_page <= 28605:
        return f"iso8859-{code_page - 28590}"
    return _CODE_PAGES.get(code_page, f"cp{code_page}") if code_page else None


def _decode(data: bytes) -> str:
    sample = data
    wide = b"\0" in data.rstrip(b"\0") or data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if not wide and b"\x1b$B" not in data:
        # chardet takes a note with "+AGEAYgBj-" for UTF-7, and one that starts "BMW" for a bitmap.
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode()
        # It weighs only the first 16 KB, which in a long export can be nearly all ASCII.
        lines = io.BytesIO(data.rstrip(b"\0"))
        telling = (s for s in lines if not s.isascii() or b"charset" in s.lower() or b"<?xml" in s)
        sample = b"".join(islice(telling, 2000))
    import chardet

    # Web pages declare ISO 8859 and use Windows' quotes, where ISO has control codes.
    windows = bool(_C1_BYTE.search(sample))
    guess = chardet.detect(
        sample, prefer_superset=windows, exclude_encodings=_DOS_HEBREW, compat_names=False
    )
    if not (encoding := guess["encoding"]) and wide:
        raise unsupported("binary data of an unknown kind", _REMEDY)
    # With few accents to go by, it takes a price list's "£4" for a Polish "Ł4".
    if guess["confidence"] < 0.1 and not _NOT_WESTERN.search(sample.decode("cp1252", "replace")):
        encoding = "cp1252"
    elif encoding == "shift_jis_2004":
        encoding = "cp932"  # What Windows writes. The other turns a path's backslashes into "¥".
    return data.decode(encoding or "cp1252", "as_cp1252")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    """For Windows text that was pasted into a UTF-8 file."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as_cp1252", _as_cp1252)
