_target_: blurfit.psf.motion
length: {low: 2.0, high: 40.0, points: 14, log: true}
angle: {low: 0.0, high: 180.0, points: 12, periodic: true}
