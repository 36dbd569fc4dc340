_target_: blurfit.psf.elliptical
sigma: {low: 0.5, high: 8.0, points: 5, log: true}
aspect: {low: 0.2, high: 1.0, points: 3}
angle: {low: 0.0, high: 180.0, points: 4, periodic: true}
