_target_: blurfit.criteria.gcv
cost: 0.001
requires:
  solver: blurfit.solvers.wiener
with:
  solver: wiener
  search: scan_and_refine
  restorer: sure_let
