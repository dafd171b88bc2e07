"""Files that the service keeps itself, in Chroma, so that no role needs a shared disk."""

import secrets
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from citeloop.errors import ConflictError, InvalidInputError, TooLargeError
from citeloop.knowledge.paths import UPLOADS, clean_path
from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.knowledge.store.records import CatalogueSnapshot, Change, FileEntry
from citeloop.schemas import Document
from citeloop.settings.reading import MEGABYTE, ReadingSettings

_LONGEST_PATH = 1024


class UploadTerms(NamedTuple):
    """Who changes an upload, and what may happen to one that has the name already."""

    owner: str | None
    minds_owners: bool
    keeps_owner: bool = False
    replaces: bool = True
    keeps_readable: bool = False


def put_upload(
    store: KnowledgeStore, path: str, data: bytes, settings: ReadingSettings, terms: UploadTerms
) -> Document:
    path = _upload_path(path)
    if len(data) > settings.max_file_mb * MEGABYTE:
        raise TooLargeError(
            f"The file is over {settings.max_file_mb} MB. Split it, or raise CITELOOP_MAX_FILE_MB."
        )
    while True:
        seen = store.catalogue.latest()
        path = seen.files.paths.find(path) or path
        _check_change(path, terms, seen)
        # A new key each time, which no sweep that is already running can have on its list.
        key, stamp = secrets.randbits(63), str(time.time_ns())
        entry = FileEntry(len(data), stamp, upload=key, owner=terms.owner)
        if terms.keeps_owner and (old := seen.files.entries.get(path)):
            entry = replace(entry, owner=old.owner)
        store.uploads().put({key: data})
        after = store.catalogue.commit(partial(_enter, path, entry, seen.header.sweeps, terms))
        entered = after.files.entries.get(path)
        if entered and (entered.upload == key or after.header.sweeps == seen.header.sweeps):
            return entered.describe(path)


def delete_upload(store: KnowledgeStore, path: str, terms: UploadTerms) -> None:
    """`path` is as the catalogue spells it."""

    def remove(now: CatalogueSnapshot) -> Change | None:
        _check_change(path, terms, now)
        return Change({path: None}) if path in now.files.entries else None

    store.catalogue.commit(remove)


def _enter(
    path: str, entry: FileEntry, sweeps: int, terms: UploadTerms, now: CatalogueSnapshot
) -> Change | None:
    if now.header.sweeps != sweeps:
        return None
    _check_change(path, terms, now)
    # The old text answers until the new is read, but a new owner must not get to read it.
    old = now.files.entries.get(path)
    if old and old.text and old.owner in (None, entry.owner):
        fallback = replace(old.fallback or old, refusal=None) if terms.keeps_readable else None
        entry = replace(entry, text=old.text, fallback=fallback)
    return Change({path: entry})


def _upload_path(path: str) -> str:
    path = clean_path(path)
    if not path.startswith(f"{UPLOADS}/") or len(path) > _LONGEST_PATH or min(path) < " ":
        raise InvalidInputError(
            f"{path[:200]!r} is no name for an upload. Write {UPLOADS}/ and then a name with no "
            f"control characters, {_LONGEST_PATH:,} characters at most.",
            code="invalid_path",
        )
    return path


def _check_change(path: str, terms: UploadTerms, now: CatalogueSnapshot) -> None:
    if (entry := now.files.entries.get(path)) is None:
        return
    if entry.upload is None:
        raise ConflictError(
            f"{path!r} is a file of the data folder, which Citeloop never writes to. "
            "Change or delete it there.",
            code="folder_file",
        )
    if terms.minds_owners and entry.owner != terms.owner:
        raise ConflictError(
            f"The name {path!r} is taken by another's upload. Choose another name, or ask its "
            "owner or an admin to remove it.",
            code="not_your_upload",
        )
    if not terms.replaces:
        raise ConflictError(
            f"There is an upload {path!r} already. Choose another name, or replace it.",
            code="exists",
        )
