"""Fitting every parameter in `blurfit.estimation.model`."""
