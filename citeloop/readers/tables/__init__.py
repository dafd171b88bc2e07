"""Finds the tables in a grid and the names of their columns, alike for every format."""
