"""This host's copy of the index, for what Chroma cannot do: keyword ranking and patterns.

It is a cache. It catches up from the catalogue before each use, and may be deleted at any time.
"""
