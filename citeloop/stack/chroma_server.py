"""Runs Chroma's own server: `python -m citeloop.stack.chroma_server run ...`.

The `chroma` script is not on the PATH of every kind of install, and it imports the whole
client library before it hands over to the same Rust entry point.
"""

import os
import signal
import sys
from pathlib import Path

from citeloop.stack.ports import LOOPBACK


def chroma_command(folder: Path, port: int) -> list[str]:
    place = ["--path", str(folder), "--host", LOOPBACK, "--port", str(port)]
    return [sys.executable, "-P", "-m", "citeloop.stack.chroma_server", "run", *place]


if __name__ == "__main__":
    import chromadb_rust_bindings

    # At its usual level Chroma logs several long lines for every request.
    os.environ.setdefault("RUST_LOG", "warn")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    chromadb_rust_bindings.cli(["chroma", *sys.argv[1:]])
