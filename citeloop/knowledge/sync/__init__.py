"""Keeps the index true to the folder, in three steps: plan, batches, finish."""

from citeloop.knowledge.sync.indexer import Indexer, add_up, sync_folder
from citeloop.knowledge.sync.work import Batch, Plan, Watcher

__all__ = ["Batch", "Indexer", "Plan", "Watcher", "add_up", "sync_folder"]
