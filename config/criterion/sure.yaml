defaults: [gcv, _self_]
_target_: blurfit.criteria.sure
noise_sd: null # estimated from the image
