_target_: blurfit.solvers.fista
lam: {low: 1.0e-5, high: 1.0e-2, points: 7, log: true}
cost: 3
