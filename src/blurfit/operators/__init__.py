"""Linear operators and spectra: convolution, its data gradient, and inpainting."""
