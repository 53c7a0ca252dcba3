"""Find, track and align faces."""
