defaults: [comparison, _self_]
sweep:
  noise_kind:
    white: {noise: gaussian}
    jpeg: {noise: jpeg}
