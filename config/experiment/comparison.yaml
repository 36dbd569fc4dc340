set:
  size: 256
  seed: null
sweep:
  image: [astronaut, camera, coffee]
  blur.sigma: [1.5, 2.5]
  noise.sd: [0.005, 0.02]
  method:
    oracle: {criterion: oracle}
    oracle_gapg: {criterion: oracle, solver: gapg}
    oracle_sure_let: {criterion: oracle, solver: sure_let}
    default: {criterion: auto}
    holdout: {criterion: holdout, search: continuous}
    sure: {criterion: sure}
    sure_free: {criterion: sure_free}
    gcv: {criterion: gcv}
    gcv_free: {criterion: gcv_free}
    likelihood: {criterion: likelihood}
    monte_carlo_sure: {criterion: monte_carlo_sure}
    whiteness: {criterion: whiteness}
figures:
  comparison: blurfit.plots.general.plot_comparison
tables:
  comparison: blurfit.pipeline.tables.compare_methods
