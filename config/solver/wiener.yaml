_target_: blurfit.solvers.wiener
lam: {low: 1.0e-6, high: 10.0, points: 5, log: true}
nu: 2.0
cost: 0.05
