# The claim of their Figure 5, over several photographs: a fitted Gaussian undoes defocus.
defaults: [xue, _self_]
set:
  blur: disc
  blur.radius: 5.0
  size: 384
  refit: true
  keep_images: true
sweep:
  method:
    gcv: {criterion: gcv}
    gcv_free: {criterion: gcv_free}
    oracle_sure_let: {criterion: oracle, solver: sure_let}
figures:
  xue_defocus: blurfit.plots.general.plot_restorations
tables:
  xue_defocus: blurfit.pipeline.tables.compare_methods
