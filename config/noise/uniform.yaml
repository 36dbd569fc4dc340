_target_: blurfit.noise.uniform
