defaults: [xue, _self_]
sweep:
  criterion: [sure, gcv]
  solver.nu: [0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.25, 2.5, 2.75, 3.0, 3.25, 3.5, 3.75, 4.0]
figures:
  xue_figure2: blurfit.plots.xue.plot_risk_by_exponent
