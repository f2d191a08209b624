"""Statistics that merge across blocks, and that stop reading a column once it is settled."""
