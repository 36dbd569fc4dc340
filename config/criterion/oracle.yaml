# Not blind: the true blur, and the λ with the lowest true error.
_target_: blurfit.simulation.metrics.oracle
with:
  psf: truth
  solver: smooth_tv
  search: continuous
