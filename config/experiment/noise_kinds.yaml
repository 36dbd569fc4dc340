# Shared by the benchmark's experiments.
sweep:
  noise_kind:
    white: {noise: gaussian}
    poisson: {noise: poisson}
    jpeg: {noise: jpeg}
    correlated: {noise: correlated}
