_target_: blurfit.solvers.poisson
cost: 2
lam: {low: 2.0e-5, high: 8.0e-2, points: 7, log: true}
