defaults: [tierney, _self_]
set:
  solver.lam: {from: lambda}
  keep_images: true
figures:
  tierney_figure3: blurfit.plots.tierney.plot_images
