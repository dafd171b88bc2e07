"""The Celery workers of both queues. `python -m workers queries|ingest` runs one."""
