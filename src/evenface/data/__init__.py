"""Manifests, dataset layouts, prepared crops and training batches."""
