"""Starts and stops the local processes."""
