_target_: blurfit.solvers.richardson_lucy
cost: 2
iterations: {low: 8, high: 256, points: 11, log: true, integer: true}
