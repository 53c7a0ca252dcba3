"""The papers' experiments as grids of runs."""
