"""Typed training settings, and the built-in recipes."""
