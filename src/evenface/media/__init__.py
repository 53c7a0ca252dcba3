"""Files to upright RGB frames, streamed."""
