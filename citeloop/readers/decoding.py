"""Finds the encoding of a text file. Every byte has a say, however late it comes."""

import codecs
import re

from citeloop.readers.errors import unsupported

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CODE_PAGES = (
    *("cp1252", "mac-roman", "cp850", "cp1250", "iso8859-2", "cp1251", "koi8-r", "koi8-u"),
    *("cp866", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
# What browsers read these labels as, because it is what their writers meant.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949"}
_DECLARATION = re.compile(
    rb"""(?:<meta[^>]{0,200}?charset|<\?xml[^>]{0,200}?encoding)\s*=\s*["']?([\w-]+)""", re.I
)
_CONTROL_BYTES = bytes([*range(8), *range(14, 26), *range(28, 32)])
_NEVER_IN_TEXT = re.compile("[\0-\x07\x0e-\x19\ufffd-\uffff\ue000-\uf8ff]")
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")
_C1_BYTE = re.compile(rb"[\x80-\x9f]")
_UNDECODED = re.compile("[\udc80-\udcff]")
# Signs that text was not Windows-1252: a run of accents, a symbol or a capital inside a word, or
# a letter that is rare in the West and common in a neighbouring code page.
_NOT_WESTERN = re.compile(
    r"[^\0-\x7f\xa0‘’“”–—…€£«»]{3}|[a-z][À-ÖØ-ÞŠŽŒŸ]|[ýþðìšžÝÞÐŽƒˆ˜‡¸¯\ufffd]|[¡-©«-¿†‰‹›‚„][a-z]{2}"
    r"|[a-z][¡-©¬¯±¶¹¾¿†‰‹›‚„]"
)
_WEAK_CONFIDENCE = 0.08
_SAMPLE = 200_000


def decode(data: bytes) -> str:
    """Raises UnreadableFileError for bytes that are not text."""
    if (wide := _decode_wide(data)) is not None:
        return wide
    # Zeros at the end are padding, unless there is nothing else.
    data = (data.rstrip(b"\0") or data).removeprefix(codecs.BOM_UTF8)
    if len(data) - len(data.translate(None, _CONTROL_BYTES)) > max(2, len(data) // 50):
        raise unsupported("binary data")
    if data.isascii() and b"\x1b$B" in data:
        return data.decode("iso2022_jp_ext", errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return (
            _decode_damaged_utf8(data)
            or _decode_as_declared(data)
            or data.decode(_guess_code_page(data), errors="replace")
        )


def _decode_wide(data: bytes) -> str | None:
    """UTF-16 and UTF-32, which without a byte order mark show in the zeros of spaces and ASCII."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark) and _reads_as_text(text := data.decode(encoding, "replace")):
            return text
    if b"\0" not in data.rstrip(b"\0"):
        return None
    head = data[:_SAMPLE]
    readings = {
        encoding: text
        for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        if _reads_as_text(text := head.decode(encoding, "replace"))
        and len(text.encode("ascii", "ignore").replace(b"\0", b"")) > max(1, len(text) // 200)
    }
    best = max(readings, key=lambda e: len(readings[e].encode("ascii", "ignore")), default=None)
    return data.decode(best, "replace") if best else None


def _reads_as_text(text: str) -> bool:
    head = text[:_SAMPLE].rstrip("\0")
    return len(_NEVER_IN_TEXT.findall(head)) <= 1 + len(head) // 100


def _decode_damaged_utf8(data: bytes) -> str | None:
    """UTF-8 that was cut short, or had Windows text pasted into it."""
    text = data.decode(errors="surrogateescape")
    valid = data.decode(errors="ignore")
    if len(valid) - len(valid.encode("ascii", "ignore")) < len(text) - len(valid):
        return None
    return _UNDECODED.sub(
        lambda byte: bytes([ord(byte[0]) & 255]).decode("cp1252", "replace"), text
    )


def _decode_as_declared(data: bytes) -> str | None:
    if not (declaration := _DECLARATION.search(data, 0, 4096)):
        return None
    try:
        label = codecs.lookup(declaration[1].decode()).name
        return None if label.startswith("utf") else data.decode(_SUPERSETS.get(label, label))
    except (LookupError, ValueError):
        return None


def _guess_code_page(data: bytes) -> str:
    import chardet

    sample = _telling_sample(data)
    # ISO 8859 has control codes where Windows has letters, and chardet overlooks a few of them.
    pages = [p for p in _CODE_PAGES if not (p.startswith("iso") and _C1_BYTE.search(sample))]
    guess = chardet.detect(sample, include_encodings=pages, compat_names=False)
    # A few accents or symbols fit many code pages, and Windows-1252 is by far the most common.
    western = not _NOT_WESTERN.search(sample.decode("cp1252", "replace"))
    if not guess["encoding"] or (western and guess["confidence"] < _WEAK_CONFIDENCE):
        return "cp1252"
    return guess["encoding"]


def _telling_sample(data: bytes) -> bytes:
    """The stretches around non-ASCII bytes: the rest says nothing about the code page."""
    sample, taken = bytearray(), 0
    for run in _NON_ASCII_RUN.finditer(data):
        if run.start() - taken > 80:
            # The byte after a run can be the second half of a character.
            sample += data[taken : taken + 40] * bool(taken) + b"\n"
            taken = run.start() - 40
        sample += data[taken : run.end()]
        taken = run.end()
        if len(sample) > _SAMPLE:
            break
    return bytes(sample + data[taken : taken + 40])
