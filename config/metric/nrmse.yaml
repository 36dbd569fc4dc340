_target_: skimage.metrics.normalized_root_mse
lower_is_better: true
