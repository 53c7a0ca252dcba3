"""A detector with its window and calibration: load, save, score, export."""
