# Chooses λ only, so the PSF must be fixed.
_target_: blurfit.criteria.discrepancy
noise_sd: null # estimated from the image
tau: 1.0
with:
  psf: truth
  solver: smooth_tv
  search: coarse_to_fine
