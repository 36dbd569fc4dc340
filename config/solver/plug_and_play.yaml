_target_: blurfit.solvers.plug_and_play
lam: {low: 3.0e-7, high: 3.0e-4, points: 7, log: true}
cost: 5
