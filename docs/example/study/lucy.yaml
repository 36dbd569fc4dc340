set:
  size: 128
  solver: lucy
  psf: truth
sweep:
  noise.sd: [0.01, 0.05]
