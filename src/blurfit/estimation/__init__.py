"""The default method: the PSF and the regularisation parameter from one image."""
