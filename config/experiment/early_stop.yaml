# At 0.9 held out, GAPG's stopping rule is met at its minimum of 51 iterations.
defaults: [tierney, _self_]
set:
  solver.lam: {from: lambda}
sweep:
  criterion.holdout_fraction: [0.8, 0.9]
  stopping:
    published: {solver.min_iterations: 51}
    delayed: {solver.min_iterations: 465}
tables:
  early_stop: blurfit.pipeline.paper_tables.tabulate_early_stop
