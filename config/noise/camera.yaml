_target_: blurfit.noise.camera
peak: 300.0
