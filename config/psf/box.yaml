_target_: blurfit.psf.box
side: {low: 1.5, high: 40.0, points: 30, log: true}
