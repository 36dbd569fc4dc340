_target_: blurfit.criteria.holdout
holdout_fraction: 0.2
masks: 1
guard: 0
fill: biharmonic
