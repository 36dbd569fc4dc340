_target_: blurfit.search.coarse_to_fine
levels: 3
