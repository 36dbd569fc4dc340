# How much PSNR hold-out's λ loses, for each solver.
set:
  size: 192
  psf: truth
  search: coarse_to_fine
  search.levels: 2
sweep:
  solver: [gapg, tv, smooth_tv, wiener, plug_and_play]
  criterion: [oracle, holdout]
tables:
  solver_regret: blurfit.pipeline.tables.compare_selectors
