defaults: [tierney, _self_]
set:
  solver.lam: {low: 2.5118864e-7, high: 6.3095734e-6, points: 10, log: true}
figures:
  tierney_figure1: blurfit.plots.tierney.plot_risk_by_lambda
