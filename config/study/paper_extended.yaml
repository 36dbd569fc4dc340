# The experiments on the two papers that are too slow for `paper`.
experiments:
  width_bias:
  selectors:
    baseline: holdout
    set: {size: 192}
    sweep:
      image: &photographs
        [astronaut, camera, chelsea, coffee, coins, grass, gravel, ihc, motorcycle_left, rocket]
      noise.sd: [0.005, 0.02]
      solver: [wiener, tv, smooth_tv]
  solver_regret:
    sweep: {image: *photographs}
  xue_defocus:
    sweep: {image: *photographs}
