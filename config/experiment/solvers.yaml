# Hold-out around five solvers, with the true blur.
set:
  size: 192
  psf: truth
  refit: false
sweep:
  solver:
    gapg: {solver: gapg, solver.lam: {low: 1.0e-6, high: 3.0e-5, points: 7, log: true}}
    tv: {solver: tv, solver.lam: {low: 5.0e-5, high: 2.0e-3, points: 7, log: true}}
    smooth_tv: {solver: smooth_tv, solver.lam: {low: 1.0e-4, high: 3.0e-3, points: 7, log: true}}
    wiener: {solver: wiener, solver.lam: {low: 1.0e-3, high: 1.0e-1, points: 7, log: true}}
    plug_and_play:
      {solver: plug_and_play, solver.lam: {low: 1.0e-6, high: 1.0e-4, points: 7, log: true}}
figures:
  solvers: blurfit.plots.tierney.plot_risk_by_solver
