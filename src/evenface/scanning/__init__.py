"""Verdicts on files, and their explanations."""
