"""Who a caller is, and what the rules let them read."""
