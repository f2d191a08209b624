"""colsieve and its peers, side by side. Run `make benchmark`."""
