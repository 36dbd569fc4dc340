defaults: [xue, _self_]
set:
  criterion: gcv_free
  keep_images: true
figures:
  xue_figure4: blurfit.plots.xue.plot_restoration
