"""A content's tables, as two blobs beside it: what they are, which is small, and their cells."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from citeloop.knowledge.store.blobs import BlobStore
from citeloop.knowledge.store.keys import key_of
from citeloop.readers.extraction import TypedTable
from citeloop.schemas import TableInfo

_INFOS, _CELLS = TypeAdapter(list[TableInfo]), TypeAdapter(list[str])


def table_keys(content: int) -> tuple[int, int]:
    return key_of(content, "tables"), key_of(content, "cells")


def table_blobs(content: int, tables: Sequence[TypedTable]) -> dict[int, bytes]:
    if not tables:
        return {}
    infos = _INFOS.dump_json([table.info for table in tables], exclude_defaults=True)
    cells = _CELLS.dump_json([table.csv for table in tables])
    return dict(zip(table_keys(content), (infos, cells), strict=True))


def read_infos(texts: BlobStore, contents: Sequence[int]) -> dict[int, list[TableInfo]]:
    """Of those contents whose tables are there."""
    owners = {table_keys(content)[0]: content for content in contents}
    return {owners[key]: _INFOS.validate_json(data) for key, data in texts.get(list(owners))}


def read_tables(texts: BlobStore, content: int) -> list[TypedTable]:
    """Empty if either blob is gone."""
    keys = table_keys(content)
    if len(blobs := dict(texts.get(keys))) < len(keys):
        return []
    pairs = zip(
        _INFOS.validate_json(blobs[keys[0]]), _CELLS.validate_json(blobs[keys[1]]), strict=True
    )
    return [TypedTable(info=info, csv=cells) for info, cells in pairs]
