defaults: [tierney, _self_]
set:
  psf.sigma: {low: 1.0, high: 3.0, points: 9}
  solver.lam: {from: lambda}
sweep:
  criterion.holdout_fraction: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  replicate: [0, 1, 2, 3, 4]
figures:
  tierney_figure5: blurfit.plots.tierney.plot_scores_by_holdout
  tierney_figure6: blurfit.plots.tierney.plot_errors_by_holdout
tables:
  tierney_reference: blurfit.pipeline.paper_tables.tabulate_tierney_reference
