defaults: [gcv, _self_]
_target_: blurfit.criteria.likelihood
