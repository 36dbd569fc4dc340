# Figure 5 on a grid that is five times as fine, with new noise in each replicate.
defaults: [tierney, _self_]
set:
  psf.sigma: {low: 1.65, high: 2.3, points: 14}
  solver.lam: {from: lambda}
sweep:
  criterion.holdout_fraction: [0.2, 0.5, 0.8]
  seed: [1, 2, 3, 4, 5]
tables:
  width_bias: blurfit.pipeline.paper_tables.tabulate_width_bias
