# 3-D. Lengths are in µm, and voxel_size comes from its own setting or from the file.
_target_: blurfit.psf.confocal
numerical_aperture: {low: 0.6, high: 1.45, points: 9, log: true}
wavelength: 0.52
refractive_index: 1.518
spherical_aberration: 0.0
depth: 31
