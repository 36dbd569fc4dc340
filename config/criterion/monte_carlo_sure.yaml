_target_: blurfit.criteria.monte_carlo_sure
noise_sd: null # estimated from the image
cost: 2
with:
  solver: smooth_tv
  search: continuous
