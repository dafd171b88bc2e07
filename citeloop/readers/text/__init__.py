"""Formats that are saved as text."""
