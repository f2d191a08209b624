"""Runs rules over a table: which columns each one sees, and how their rows are read."""
