"""Applying a known PSF and regularisation parameter to an image of any size."""
