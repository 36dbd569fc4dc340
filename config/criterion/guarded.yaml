# For correlated noise: each scored pixel hides its eight neighbours too.
defaults: [holdout, _self_]
holdout_fraction: 0.3
guard: 1
