_target_: blurfit.solvers.sure_let
