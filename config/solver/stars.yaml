_target_: blurfit.solvers.stars
lam: {low: 1.0e-6, high: 1.0e-2, points: 7, log: true}
cost: 2
