# Neither the width nor λ is known.
defaults: [tierney, _self_]
set:
  psf.sigma: {low: 1.0, high: 3.0, points: 9}
  solver.lam: {low: 2.5118864e-7, high: 6.3095734e-6, points: 10, log: true}
sweep:
  search: [grid, continuous]
figures:
  joint_search: blurfit.plots.tierney.plot_joint_search
