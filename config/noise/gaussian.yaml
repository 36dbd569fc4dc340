_target_: blurfit.noise.gaussian
