"""Reads the files inside another: attachments, the members of an archive or of a PDF portfolio.

One that cannot be read costs only a warning. The limits hold for the outermost file as a whole,
since nesting would multiply any limit on a single level.
"""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from citeloop.errors import CiteloopError, UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.errors import corrupt
from citeloop.readers.formats import read_blocks
from citeloop.readers.input_file import InputFile
from citeloop.settings.reading import MEGABYTE

MAX_DEPTH = 8
MAX_FILES = 10_000
_BOMB_SIZE, _BOMB_RATIO = 50 * MEGABYTE, 100


class ContainerLimitError(UnreadableFileError):
    """Ends the reading of the outermost file."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(
            f"{cause}. Split it, or unpack it into the folder{remedy}.", code="too_large"
        )


def check_limits(outer: InputFile, files: int, size: int) -> None:
    """Whether so much more may be unpacked. For a container that lists its contents ahead."""
    if outer.depth >= MAX_DEPTH and files:
        raise ContainerLimitError(f"Its files are nested over {MAX_DEPTH} deep")
    unpacked = outer.unpacked
    unpacked.packed_size = unpacked.packed_size or len(outer.data)
    if unpacked.files + files > MAX_FILES:
        raise ContainerLimitError(f"It holds over {MAX_FILES:,} files")
    if unpacked.size + size > (limit := outer.settings.max_unzipped_mb) * MEGABYTE:
        raise ContainerLimitError(
            f"It is too large: the files in it come to over {limit} MB",
            ", or raise the limit CITELOOP_MAX_UNZIPPED_MB",
        )
    if unpacked.size + size > max(_BOMB_SIZE, _BOMB_RATIO * unpacked.packed_size):
        raise ContainerLimitError(
            f"It is too large: it unpacks to over {_BOMB_RATIO} times its size, as a zip bomb does"
        )


def unpack(outer: InputFile, name: str, data: bytes) -> InputFile:
    """The inner file, once it is counted against the limits."""
    check_limits(outer, 1, len(data))
    outer.unpacked.files += 1
    outer.unpacked.size += len(data)
    return replace(outer, data=data, name=name, depth=outer.depth + 1)


def read_unpacked(inner: InputFile) -> Iterator[Block]:
    yield from read_blocks(inner)
    if archive := vars(inner).get("archive"):  # It was an Office file, and has unzipped its parts.
        check_limits(inner, 0, archive.unzipped)
        inner.unpacked.size += archive.unzipped


def read_inner_file(
    outer: InputFile, name: str, data: bytes
) -> Generator[Block, None, UnreadableFileError | None]:
    """Yields the file's blocks under its name, and returns the error if it was not read."""
    return (yield from read_part(name, read_unpacked(unpack(outer, name, data))))


def read_part(
    name: str, content: Iterable[Block]
) -> Generator[Block, None, UnreadableFileError | None]:
    """As `read_inner_file`, for blocks from anywhere. Their errors must arise as they are read."""
    failure = None
    yield blocks.InnerFileStart(name)
    try:
        yield from _parsed(content)
    except (ContainerLimitError, ImportError):
        raise
    except UnreadableFileError as error:
        failure = error
    except CiteloopError:
        raise
    except Exception as error:  # Parsers raise whatever they like at damaged input.
        failure = corrupt(error)
    if failure:
        yield blocks.ReadWarning(str(failure))
    yield blocks.InnerFileEnd()
    return failure


def _parsed(content: Iterable[Block]) -> Iterator[Block]:
    """A lazy block would fail in the hands of the text builder, and end the outer file too."""
    for block in content:
        match block:
            case blocks.Table() | blocks.Grid():
                yield block._replace(rows=list(block.rows))
            case blocks.Subdocument() | blocks.HeadersAndFooters():
                yield block._replace(blocks=list(_parsed(block.blocks)))
            case blocks.WholeList():
                yield blocks.WholeList(list(block.items))
            case _:
                yield block
