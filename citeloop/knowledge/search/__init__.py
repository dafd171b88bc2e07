"""Finding text in the index: by rank, by pattern and by range."""
