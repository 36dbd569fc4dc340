_target_: blurfit.solvers.gapg
lam: {low: 2.0e-7, high: 2.0e-4, points: 10, log: true}
