_target_: blurfit.search.continuous
tol: 0.02
