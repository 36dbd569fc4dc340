_target_: blurfit.search.scan_and_refine
tol: 0.001
