set:
  size: 512
  criterion: auto
  psf: auto
sweep:
  blur: [gaussian, disc, motion]
  condition:
    a: {blur.sigma: 1.5, blur.radius: 3.0, blur.length: 7.0, blur.angle: 20.0, noise: jpeg}
    b: {blur.sigma: 3.0, blur.radius: 6.0, blur.length: 15.0, blur.angle: 125.0, noise.sd: 0.015}
tables:
  families: blurfit.pipeline.tables.compare_methods
