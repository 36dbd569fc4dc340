figure_width: column
set:
  size: 96
  psf: truth
  solver: lucy
experiments:
  methods:
    baseline: wiener
    set: {keep_images: true}
    sweep:
      image: [astronaut, camera, chelsea, coffee, coins, rocket]
      method:
        lucy: {solver: lucy, solver.steps: [10, 20, 40, 80, 160]}
        wiener: {solver: wiener, solver.lam: {low: 0.001, high: 0.1, points: 7, log: true}}
        smooth_tv: {solver: smooth_tv}
  factors:
    set: {image: camera, size: 64}
    design:
      method: sobol
      samples: 32
      metrics: [psnr]
      factors:
        noise.sd: {low: 0.005, high: 0.05, log: true}
        blur.sigma: {low: 1.0, high: 2.5}
        criterion.holdout_fraction: {low: 0.05, high: 0.4}
