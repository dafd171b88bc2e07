"""Immutable byte strings of any size in a Chroma collection, each in bounded pieces.

A blob's first piece is written last, so a blob that can be found is whole. The pieces go in
metadata, compressed: as Chroma documents they would be indexed by trigram, which tripled the
cost of a write.
"""

import base64
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from citeloop.knowledge.store.chroma import (
    ROWS_PER_REQUEST,
    Collection,
    HnswOptions,
    all_ids,
    slices,
)
from citeloop.knowledge.store.keys import digest_of

BLOB_INDEX: HnswOptions = {"ef_construction": 8, "max_neighbors": 4}
"""Chroma wants a vector for each row. Nothing searches these, so their graph is a cheap one."""

_PIECE = 256 * 1024
_PIECES_PER_REQUEST = 64
_HEADS_PER_REQUEST = 256
_BYTES_PER_LOG_ENTRY = 8 * 1024


class _BlobRow(NamedTuple):
    id: str
    digest: str
    fields: dict[str, Any]


class BlobStore:
    def __init__(self, collection: Collection, key_field: str = "key") -> None:
        """Chroma keeps one index for a field's name over all collections, which `digests` scans."""
        self.collection = collection
        self._key_field = key_field

    def put(self, blobs: Mapping[int, bytes]) -> None:
        """Store each blob. A key that is taken keeps the blob that it has."""
        pieces = [_to_rows(key, data, self._key_field) for key, data in blobs.items()]
        self._add(row for rows in pieces for row in rows[1:])
        self._add(rows[0] for rows in pieces)
        self._pad_log([row for rows in pieces for row in rows])

    def get(self, keys: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """The blobs that are there, in no order."""
        for some in slices(keys, _HEADS_PER_REQUEST):
            for head in self._rows([str(key) for key in some]):
                if (data := self._join(head)) is not None:
                    yield int(head.id), data

    def digests(self, since: int) -> dict[int, str]:
        """The digest of each blob whose key is `since` or more, without their data."""
        where: dict[str, Any] = {self._key_field: {"$gte": since}}
        found = self.collection.get(where=where, include=["uris"])
        rows = zip(found["ids"], found["uris"] or [], strict=True)
        return {int(row): digest for row, digest in rows if row.isdigit()}

    def all_keys(self) -> set[int]:
        """Every key that has a row, also that of a blob which was never finished."""
        return {int(row.partition("/")[0]) for row in all_ids(self.collection)}

    def delete(self, keys: Sequence[int]) -> None:
        for some in slices(keys):
            where: dict[str, Any] = {self._key_field: {"$in": some}}
            self.collection.delete(where=where)

    def _add(self, rows: Iterable[_BlobRow]) -> None:
        request: list[_BlobRow] = []
        size = 0
        for row in rows:
            if len(request) == ROWS_PER_REQUEST or size > _PIECES_PER_REQUEST * _PIECE:
                self._send(request)
                request, size = [], 0
            request.append(row)
            size += len(row.fields["data"])
        if request:
            self._send(request)

    def _send(self, rows: Sequence[_BlobRow]) -> None:
        self.collection.add(
            ids=[row.id for row in rows],
            embeddings=np.random.default_rng().random((len(rows), 1), dtype=np.float32),
            uris=[row.digest for row in rows],
            metadatas=[row.fields for row in rows],
        )

    def _pad_log(self, written: Sequence[_BlobRow]) -> None:
        """Each write makes Chroma read its whole log again, which it cuts every 1,000 entries.

        That many large rows would be 250 MB, so they are followed by deletions of nothing. A lower
        `sync_threshold` is no cure: each cut saves every id, which is slow with many small rows.
        """
        size = sum(len(row.fields["data"]) for row in written)
        if (lacking := size // _BYTES_PER_LOG_ENTRY - len(written)) > 0:
            self.collection.delete([f"nothing/{n}" for n in range(min(lacking, 1000))])

    def _rows(self, ids: list[str]) -> list[_BlobRow]:
        found = self.collection.get(ids, include=["uris", "metadatas"])
        rows = zip(found["ids"], found["uris"] or [], found["metadatas"] or [], strict=True)
        return [_BlobRow(row, digest, dict(fields)) for row, digest, fields in rows]

    def _join(self, head: _BlobRow) -> bytes | None:
        ids = [f"{head.id}/{head.digest}/{n}" for n in range(1, head.fields.get("pieces", 1))]
        rest = {
            row.id: row.fields["data"]
            for some in slices(ids, _PIECES_PER_REQUEST)
            for row in self._rows(some)
        }
        if len(rest) < len(ids):
            return None
        pieces = [head.fields["data"], *(rest[row] for row in ids)]
        return zlib.decompress(base64.b64decode("".join(pieces)))


def _to_rows(key: int, data: bytes, key_field: str) -> list[_BlobRow]:
    # The digest in a piece's id keeps two writers of one key from mixing their pieces.
    packed = zlib.compress(data, 3)
    digest = digest_of(packed)
    rows = [
        _BlobRow(f"{key}/{digest}/{n}" if n else str(key), digest, {key_field: key, "data": piece})
        for n, piece in enumerate(slices(base64.b64encode(packed).decode(), _PIECE))
    ]
    if len(rows) > 1:
        rows[0].fields["pieces"] = len(rows)
    return rows
