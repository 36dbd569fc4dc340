defaults: [noise_kinds, _self_]
set:
  size: 512
sweep:
  condition:
    a: {blur.sigma: 1.2, noise.sd: 0.01, noise.quality: 95, noise.width: 0.5}
    b: {blur.sigma: 1.8, noise.sd: 0.02, noise.quality: 75, noise.width: 0.8}
    c: {blur.sigma: 2.5, noise.sd: 0.005, noise.quality: 85, noise.width: 0.6}
    d: {blur.sigma: 3.5, noise.sd: 0.01, noise.quality: 80, noise.width: 0.7}
  method:
    oracle: {criterion: oracle}
    default: {criterion: auto}
    gcv: {criterion: gcv}
figures:
  accuracy: blurfit.plots.general.plot_comparison
tables:
  accuracy: blurfit.pipeline.tables.compare_methods
