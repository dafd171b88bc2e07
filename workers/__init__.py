"""The Celery workers of both queues. Private."""
