"""Freezes a knowledge base in a new format: `python -m tests.stored.make_knowledge_base`.

Run it once after raising the catalogue's FORMAT. The archives of older formats stay as they are.
"""

import contextlib
import os
import tempfile
import zipfile
from pathlib import Path
from unittest.mock import patch

from citeloop.knowledge.store.catalogue import FORMAT
from citeloop.knowledge.sync import Indexer
from citeloop.schemas import Citation, Owner
from citeloop.settings import load_settings
from tests.conftest import MINILM
from tests.knowledge.library import Library, plan
from tests.processes import CACHE, ChromaServer
from tests.readers.files import SCAN, pdf_file, show

OWNER = Owner(key="desk", user="night-shift")
HANDBOOK = (
    "# Handbook\n\n## Leave\n\nStaff get 27 days of paid leave.\n\n## Travel\n\nBook the ferry."
)
RULES = "Die Fähren legen nicht ab, wenn der Wind zu stark ist."
LOG = " ".join(f"Buoy {7919 * number % 10007} was painted." for number in range(300))
FILES = {
    "handbook.md": HANDBOOK,
    "old/copy.md": HANDBOOK,
    "share/Fähre.txt": RULES,
    "log.txt": LOG,
    "manual.pdf": pdf_file(show("Start the engine."), SCAN, show("Grease the propeller.")),
    "empty.txt": "",
    "torn.pdf": b"%PDF-1.4 torn",
}
UPLOAD = b"Invoice,Supplier\nINV-2024-117,Oddling Forge\nINV-2024-118,Brine Works\n"


def open_library(root, chroma):
    places = {"data": root / "data", "home": root / "home", "cache": CACHE}
    names = {"knowledge_base": "stored", "embedding_model": MINILM}
    return Library(load_settings(chroma_url=chroma.url, **places, **names))


def fill(library):
    """Leaves files in every state, a past sweep, and a snapshot with commits after it."""
    library.sync(FILES | {"gone.txt": "This note is erased."})
    (library.folder / "gone.txt").unlink()
    library.with_settings(index_grace=0).sync()
    library.knowledge.put_upload("uploads/invoices.csv", UPLOAD)
    library.sync({"note.txt": "Lunch is at noon.", "draft.txt": "This draft is deleted."})
    with patch("citeloop.knowledge.store.catalogue._COMMITS_BETWEEN_SNAPSHOTS", 1):
        library.sync({"note.txt": "Lunch is at one."})
    (library.folder / "draft.txt").unlink()
    library.sync()
    library.write({"old/copy.md": HANDBOOK})
    with contextlib.closing(Indexer(library.settings)) as indexer:
        plan(indexer)
    [passage] = library.knowledge.search("paid leave", k=1).results
    place = passage.model_dump(include={"version", "start", "end", "heading"})
    citation = Citation(n=1, kind="document", source=passage.path, quote=passage.text, **place)
    library.base.view(OWNER).memories.remember(
        "How much leave is there?", "27 days. [1]", [citation]
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with (
            ChromaServer(root) as chroma,
            # Otherwise only a large blob is stored in pieces.
            patch("citeloop.knowledge.store.blobs._PIECE", 1024),
            patch.object(os.path, "ismount", lambda path: path == root / "data" / "share"),
        ):
            fill(open_library(root, chroma))
        # So few vectors are still in Chroma's log, and these files hold only stale memory.
        for file in [*root.rglob("data_level0.bin"), *root.rglob("length.bin")]:
            file.write_bytes(bytes(file.stat().st_size))
        target = Path(__file__).with_name(f"knowledge-base-{FORMAT}.zip")
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(root.rglob("*")):
                if file.suffix not in (".lock", ".log"):
                    archive.write(file, file.relative_to(root))


if __name__ == "__main__":
    main()
