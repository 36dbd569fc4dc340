# No blur at all: the default must do no harm.
set:
  size: 512
  criterion: auto
  psf: auto
  blur: motion
  blur.length: 1.0
  blur.angle: 0.0
sweep:
  noise: [gaussian, jpeg]
tables:
  sharp: blurfit.pipeline.tables.tabulate_harm
