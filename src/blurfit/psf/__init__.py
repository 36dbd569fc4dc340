"""Point spread functions (PSFs). Each family returns an odd, centred kernel that sums to one.

Lengths are in pixels, except in `widefield` and `confocal`, which are 3-D.
Angles are in degrees, anticlockwise from horizontal as the image is shown.
"""

from blurfit.psf.optical import confocal, widefield
from blurfit.psf.planar import (
    MAX_SIZE,
    WIDTHS,
    airy,
    box,
    disc,
    elliptical,
    gaussian,
    moffat,
    motion,
    normalised,
)
from blurfit.psf.widths import fwhm, spread

__all__ = [
    "MAX_SIZE",
    "WIDTHS",
    "airy",
    "box",
    "confocal",
    "disc",
    "elliptical",
    "fwhm",
    "gaussian",
    "moffat",
    "motion",
    "normalised",
    "spread",
    "widefield",
]
