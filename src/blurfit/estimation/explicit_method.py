"""Estimation by a `Method` that the caller gives, such as one of the two papers'."""

from collections.abc import Callable

import numpy as np

from blurfit.deconvolution.recipe import Recipe, measure_levels
from blurfit.deconvolution.tiling import MAX_UNTILED_SIDE, TILE_SIDE
from blurfit.estimation.estimate import Estimate
from blurfit.estimation.families import describe_psf
from blurfit.operators.spectrum import estimate_noise_sd
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.frame import Frame
from blurfit.psf import fwhm
from blurfit.selection import Method, extract_prefixed_parameters, select
from blurfit.solvers.fit import Solver


def estimate_by_method(
    frame: Frame, method: Method, restorer: Solver | None, on_trial: Callable[[], object]
) -> Estimate:
    """Return the selection of `method` on the frame scaled to 0-1, as the papers assume."""
    values = frame.pixels[~frame.missing]
    low, high = float(values.min()), float(values.max())
    offset, scale = (low, high - low)
    if frame.pixels.dtype == np.uint8 or (low > -0.25 and 0.25 < high < 1.25):
        offset, scale = 0, 255 if frame.pixels.dtype == np.uint8 else 1
    # GAPG's λ depends on the image size, so a tiled image is searched at the tile size.
    side = TILE_SIDE if max(frame.grey.shape) > MAX_UNTILED_SIDE else MAX_UNTILED_SIDE
    crop = find_detailed_crop(frame.grey, frame.kept, side)
    y = (frame.grey[crop] - offset) / scale
    selection = select(y, **vars(method), kept=frame.kept[crop], on_trial=on_trial)
    weights = {} if restorer else extract_prefixed_parameters("solver", selection.best)
    reference = measure_levels(frame)
    return Estimate(
        Recipe(
            selection.blur, restorer or method.solver, weights, offset, scale, reference=reference
        ),
        describe_psf(method.psf, selection.best),
        fwhm=fwhm(selection.blur.kernel),
        noise_sd=scale * estimate_noise_sd(y),
        at_edge=selection.at_edge,
        rows=selection.rows,
    )
