# Any kernel, such as camera shake. It has no parameters, and needs criterion=auto.
_target_: blurfit.estimation.families.freeform
