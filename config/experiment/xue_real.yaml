# Their image Fruit is out of focus, and they fit a Gaussian to it. This stand-in is defocused by a
# disc of about the same spread, so that the result can be scored.
defaults: [xue, _self_]
set:
  image: coffee
  blur: disc
  blur.radius: 5.0
  criterion: gcv_free
  keep_images: true
figures:
  xue_figure5: blurfit.plots.xue.plot_defocused_image
