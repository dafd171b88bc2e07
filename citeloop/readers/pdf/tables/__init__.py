"""Finds the tables among a page's lines, and the cell that each span belongs to."""
