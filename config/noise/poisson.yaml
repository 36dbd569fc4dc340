_target_: blurfit.noise.poisson
