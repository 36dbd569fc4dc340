_target_: blurfit.search.bayesian
max_evaluations: 40
