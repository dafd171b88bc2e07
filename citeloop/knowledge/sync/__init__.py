"""Keeps the index true to the folder, in four steps: plan, read batches, embed slices, finish."""

from citeloop.knowledge.sync.batch import BatchResult
from citeloop.knowledge.sync.in_process import sync_folder
from citeloop.knowledge.sync.indexer import Indexer, merge_results
from citeloop.knowledge.sync.observer import SyncObserver
from citeloop.knowledge.sync.plan import Batch
from citeloop.knowledge.sync.slices import Slice

__all__ = [
    "Batch",
    "BatchResult",
    "Indexer",
    "Slice",
    "SyncObserver",
    "merge_results",
    "sync_folder",
]
