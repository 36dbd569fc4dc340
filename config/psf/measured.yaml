# Give psf.file=PATH.
_target_: blurfit.io.images.read_measured_psf
