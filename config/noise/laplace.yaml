_target_: blurfit.noise.laplace
