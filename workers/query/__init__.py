"""The jobs that run the agent: a query, and a review with its cells."""
