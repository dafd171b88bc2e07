"""A document's tables as data for SQL: named, without their total rows, and with typed columns."""
