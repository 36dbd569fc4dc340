"""Degraded images with a known ground truth, and the metrics that need it."""
