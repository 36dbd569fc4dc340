defaults: [xue, _self_]
sweep:
  criterion: [sure, sure_free, gcv, gcv_free]
  psf.sigma: [1.6, 1.7, 1.8, 1.85, 1.9, 1.95, 2.0, 2.05, 2.1, 2.15, 2.2, 2.3, 2.4]
figures:
  xue_figure3: blurfit.plots.xue.plot_risk_by_width
