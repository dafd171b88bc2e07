"""Runs Chroma's own server: `python -m citeloop.stack.chroma_server run ...`.

The `chroma` script is not on the PATH of every kind of install, and it imports the whole
client library before it hands over to the same Rust entry point.
"""

import contextlib
import os
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

from citeloop.stack.ports import LOOPBACK

_BLOB_GRAPHS = """
    SELECT segments.id FROM segments JOIN collections ON collections.id = segments.collection
    WHERE segments.scope = 'VECTOR' AND collections.dimension = 1
"""


def chroma_command(folder: Path, port: int) -> list[str]:
    place = ["--path", str(folder), "--host", LOOPBACK, "--port", str(port)]
    return [sys.executable, "-P", "-m", "citeloop.stack.chroma_server", "run", *place]


def _drop_blob_graphs(folder: Path) -> None:
    """A crash can tear the vector graph of the catalogue, the texts or the uploads.

    Chroma then refuses to read them, though they lie in SQLite and nothing searches that graph.
    """
    if (database := folder / "chroma.sqlite3").exists():
        # Chroma itself reports a database that cannot be read.
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(database)) as db,
        ):
            for [segment] in db.execute(_BLOB_GRAPHS):
                shutil.rmtree(folder / segment, ignore_errors=True)


if __name__ == "__main__":
    import chromadb_rust_bindings

    _drop_blob_graphs(Path(sys.argv[sys.argv.index("--path") + 1]))
    # At its usual level Chroma logs several long lines for every request.
    os.environ.setdefault("RUST_LOG", "warn")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    chromadb_rust_bindings.cli(["chroma", *sys.argv[1:]])
