"""Backbones, and the layers that methods share."""
