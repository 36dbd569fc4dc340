# What decides the joint hold-out estimate: all factors together, and then one at a time.
set:
  size: 256
  seed: null
  solver: smooth_tv
  search: continuous
  psf.sigma: {low: 0.7, high: 4.0, points: 5, log: true} # its middle, the start, is not the truth
sweep:
  image: [astronaut, camera, chelsea]
  replicate: [0, 1, 2]
experiments:
  factors:
    design:
      method: sobol
      samples: 128
      metrics: [width_error, abs_width_error, psnr_gain]
      factors:
        image: [astronaut, camera, chelsea, coffee, coins, gravel, ihc, rocket]
        size: {low: 64, high: 192, log: true}
        blur.sigma: {low: 1.0, high: 3.0}
        noise.sd: {low: 0.0025, high: 0.04, log: true}
        criterion.holdout_fraction: {low: 0.05, high: 0.6}
        criterion.masks: [1, 2]
        replicate: {low: 0, high: 999}
  holdout_fraction:
    sweep: {criterion.holdout_fraction: [0.05, 0.1, 0.2, 0.4, 0.6, 0.8]}
  noise_level:
    sweep: {noise.sd: [0.0025, 0.005, 0.01, 0.02, 0.04]}
  masks:
    sweep: {criterion.masks: [1, 2, 4]}
  image_size:
    sweep: {size: [64, 128, 192, 256]}
  wrong_family:
    set: # a disc has several local minima, so scan first
      search: coarse_to_fine
      search.levels: 2
      psf.radius: {low: 2.0, high: 6.5, points: 8}
      solver.lam: {low: 1.0e-4, high: 4.0e-3, points: 3, log: true}
    sweep: {blur: [gaussian, disc], psf: [gaussian, disc]}
