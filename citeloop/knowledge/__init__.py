"""Storing, syncing and searching documents. Others read through `view` and write through `sync`."""
