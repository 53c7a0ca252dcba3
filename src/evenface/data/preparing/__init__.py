"""From files to stored face crops."""
