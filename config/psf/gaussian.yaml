_target_: blurfit.psf.gaussian
sigma: {low: 0.5, high: 8.0, points: 9, log: true}
