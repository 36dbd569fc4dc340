# The solves that each search needs, for two parameters and for five.
set:
  size: 96
  solver: smooth_tv
  solver.lam: {low: 1.0e-4, high: 1.0e-2, points: 7, log: true}
  psf.sigma: {low: 0.7, high: 4.0, points: 9, log: true}
sweep:
  image: [astronaut, camera, chelsea, coffee, coins, gravel, ihc, rocket]
  method:
    grid: {search: grid}
    continuous: {search: continuous}
    bayesian: {search: bayesian}
    bayesian_120: {search: bayesian, search.max_evaluations: 120}
baseline: grid
experiments:
  two: {}
  five:
    set:
      blur: elliptical
      psf: elliptical
      psf.sigma.points: 5
      solver.lam.points: 4
      solver.delta: {low: 0.01, high: 0.1, points: 2, log: true}
