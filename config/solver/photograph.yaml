_target_: blurfit.solvers.photograph
lam: {low: 2.0e-5, high: 2.0e-2, points: 7, log: true}
cost: 0.2
