"""Estimation for z-stacks and photon counts, by hold-out on a crop."""
