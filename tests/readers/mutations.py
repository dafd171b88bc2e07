"""Damages files at random, and tells how the reading of one ended."""

import contextlib
import zipfile

from citeloop.errors import UnreadableFileError
from tests.readers.files import unzipped, zipped

_EXTREMES = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"999999999", b"-1", b"<", b"{"]


def mutated(data, chance):
    """An archive's checksums would catch any change, so most are made inside it."""
    if data.startswith(b"PK\3\4") and chance.random() < 0.8:
        with contextlib.suppress(zipfile.BadZipFile, RuntimeError):
            parts = unzipped(data)
            names = [name for name in parts if "theme" not in name and "Layout" not in name]
            name = chance.choice(names)
            return zipped(parts | {name: mutated(parts[name], chance)})
    damaged = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        _damage(damaged, chance)
    return bytes(damaged)


def _damage(data, chance):
    # Binary formats are mostly padding, where damage would test nothing.
    places = [chance.randrange(len(data) + 1) for _ in range(8)]
    at = next((at for at in places if data[at : at + 4].strip(b"\0\xff")), places[0])
    length, kind = chance.choice([1, 4, 64]), chance.random()
    if kind < 0.45:
        data[at : at + 1] = bytes([chance.randrange(256)])
    elif kind < 0.75:
        extreme = chance.choice(_EXTREMES)
        data[at : at + len(extreme)] = extreme
    elif kind < 0.85:
        data[at:at] = data[at : at + length] * chance.choice([1, 100])
    elif kind < 0.95:
        del data[at : at + length]
    else:
        del data[at:]


def outcome(process, data, name):
    """`text` or `refused`, and otherwise `crash`, `hang` or `memory`."""
    try:
        process.extract(data, name)
    except UnreadableFileError as error:
        if error.code == "timeout":
            return "hang"
        if "crashed the parser" in str(error):
            return "crash"
        return "memory" if "of memory" in str(error) else "refused"
    return "text"
