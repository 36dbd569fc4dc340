_target_: blurfit.psf.airy
radius: {low: 1.5, high: 24.0, points: 9, log: true}
