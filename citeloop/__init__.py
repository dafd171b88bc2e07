"""Answers questions about a folder of documents. It cites or it declines."""
