# The setting that all of Tierney's experiments share.
set:
  draws: shared # the notebooks' noise; a replicate changes only the mask
  blur.size: 19
  psf.size: 19
  psf.sigma: 2.0
  refit: false
