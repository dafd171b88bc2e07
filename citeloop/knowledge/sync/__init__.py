"""Keeps the index true to the folder, in three steps: plan, batches, finish."""

from citeloop.knowledge.sync.batch import BatchObserver
from citeloop.knowledge.sync.indexer import Indexer, merge_results, sync_folder
from citeloop.knowledge.sync.ocr_turn import UnfinishedBatch
from citeloop.knowledge.sync.plan import Batch

__all__ = ["Batch", "BatchObserver", "Indexer", "UnfinishedBatch", "merge_results", "sync_folder"]
