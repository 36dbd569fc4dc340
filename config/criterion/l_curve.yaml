# Chooses λ only, so the PSF must be fixed.
_target_: blurfit.criteria.l_curve
cost: 3
with:
  psf: truth
  solver: smooth_tv
  search: coarse_to_fine
