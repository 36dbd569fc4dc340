_target_: blurfit.psf.disc
radius: {low: 0.8, high: 30.0, points: 28, log: true}
