_target_: blurfit.criteria.whiteness
with:
  solver: wiener
  search: scan_and_refine
  search.tol: 0.005
  restorer: sure_let
