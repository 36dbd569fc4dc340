defaults: [tierney, _self_]
set:
  psf.sigma: {low: 1.0, high: 3.0, points: 9}
  solver.lam: {from: lambda}
  criterion.fill: zeros
figures:
  tierney_figure2: blurfit.plots.tierney.plot_risk_by_width
