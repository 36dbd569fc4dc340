_target_: blurfit.noise.jpeg
quality: 85
