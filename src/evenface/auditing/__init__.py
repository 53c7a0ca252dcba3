"""How a detector fails, and whom it fails."""
