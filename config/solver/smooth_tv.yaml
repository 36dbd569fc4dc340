_target_: blurfit.solvers.smooth_tv
lam: {low: 2.0e-5, high: 2.0e-2, points: 7, log: true}
cost: 0.4
