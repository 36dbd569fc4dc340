_target_: blurfit.psf.moffat
alpha: {low: 0.8, high: 12.0, points: 9, log: true}
beta: 3.0
