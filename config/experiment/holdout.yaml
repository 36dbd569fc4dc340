defaults: [tierney, _self_]
set:
  solver.lam: {from: lambda}
sweep:
  criterion.holdout_fraction: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
figures:
  tierney_figure4: blurfit.plots.tierney.plot_risk_by_holdout
