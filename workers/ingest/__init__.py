"""The index job: one task plans it, batches fan out, and one task ends it."""
