"""ZIP archives: each member under its path. Nothing is written to disk."""

import io
import re
import zipfile
from collections.abc import Iterator

from citeloop.errors import UnreadableFileError
from citeloop.readers.blocks import Block
from citeloop.readers.decoding import decode
from citeloop.readers.errors import SKIP_CODES, encrypted, unsupported
from citeloop.readers.inner_files import check_limits, read_part, read_unpacked, unpack
from citeloop.readers.input_file import InputFile

# Folders, hidden files, lock files and what file managers leave behind, as in the data folder.
_PASSED_OVER = re.compile(
    r"/$|(?:^|/)(?:\.(?!\.?/)|~\$|__MACOSX/|(?:thumbs\.db|desktop\.ini)$)", re.I
)
_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}")


def read(file: InputFile) -> Iterator[Block]:
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    named = zip(_names(archive.infolist()), archive.infolist(), strict=True)
    members = [(name, member) for name, member in named if not _PASSED_OVER.search(name)]
    check_limits(file, len(members), sum(member.file_size for _, member in members))
    failures = []
    for name, member in members:
        if failure := (yield from read_part(name, _member(archive, member, name, file))):
            failures.append((name, failure))
    if len(failures) == len(members):
        raise _nothing_read(failures)


def _member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, file: InputFile
) -> Iterator[Block]:
    if member.flag_bits & _ENCRYPTED:
        raise encrypted()
    # zipfile has no bound on the output of the other methods.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise unsupported("compressed by a method other than Deflate", "Unpack it into the folder")
    with archive.open(member) as stream:
        # With no length, zipfile inflates all there is before it looks at the stated size.
        data = stream.read(member.file_size)
    yield from read_unpacked(unpack(file, name, data))


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS writes UTF-8 without saying so, and Windows the code page of its language."""
    unmarked = [m.filename.encode("cp437", "replace") for m in members if _is_unmarked(m)]
    joined = b"\n".join(name.replace(b"\n", b" ") for name in unmarked)
    try:
        decoded = joined.decode()
    except UnicodeDecodeError:
        decoded = decode(joined) if _OTHER_SCRIPT.search(joined) else joined.decode("cp437")
    guesses = iter(decoded.split("\n"))
    names = (next(guesses, m.filename) if _is_unmarked(m) else m.filename for m in members)
    return [name.replace("\\", "/") for name in names]


def _is_unmarked(member: zipfile.ZipInfo) -> bool:
    # From Python 3.12, zipfile takes the true name from an extra field where there is one.
    is_raw = member.filename == member.orig_filename
    return is_raw and not member.flag_bits & _NAME_IS_UTF8 and not member.filename.isascii()


def _nothing_read(failures: list[tuple[str, UnreadableFileError]]) -> UnreadableFileError:
    if not failures:
        return UnreadableFileError(
            "It is an empty archive. Copy it again, or delete it.", code="empty"
        )
    name, failure = min(failures, key=lambda each: each[1].code in SKIP_CODES)
    return UnreadableFileError(
        f"No file in it could be read. {name[-200:]}: {failure}", code=failure.code
    )
