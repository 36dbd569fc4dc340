# Rules for choosing λ, with the true blur. Each restores with the solver that it searched.
set:
  size: 128
  psf: truth
  restorer: null
  search: coarse_to_fine
sweep:
  image: [astronaut, camera, coffee]
  solver: [wiener, smooth_tv]
  criterion: [oracle, holdout, monte_carlo_sure, whiteness, discrepancy, l_curve]
figures:
  selectors: blurfit.plots.general.plot_regret
tables:
  selectors: blurfit.pipeline.tables.compare_selectors
