_target_: blurfit.noise.correlated
width: 0.7
