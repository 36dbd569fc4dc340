_target_: blurfit.search.grid
