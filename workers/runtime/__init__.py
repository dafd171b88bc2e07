"""What every kind of job runs on: Celery's deliveries, leases, heartbeats and crash isolation."""
