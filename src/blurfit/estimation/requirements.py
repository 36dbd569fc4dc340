"""What a frame must have before any method can estimate its blur."""

import numpy as np

from blurfit.estimation.estimate import UnidentifiableError
from blurfit.preprocessing.defects import is_mosaic
from blurfit.preprocessing.frame import Frame

MIN_SIDE = 48


def require_data(frame: Frame) -> None:
    if (side := min(frame.grey.shape)) < MIN_SIDE:
        reason = f"it is too small: a side of {side} px is below {MIN_SIDE}"
        raise UnidentifiableError("too_small", reason)
    if (count := np.count_nonzero(frame.kept)) < MIN_SIDE**2 / 2:
        reason = f"too few of its pixels ({count}) are finite and unsaturated"
        raise UnidentifiableError("too_few_valid_pixels", reason)
    if frame.span <= 1e-6 * abs(frame.low):
        raise UnidentifiableError("constant", "it is constant")
    if frame.pixels.shape[-1] == 1 and is_mosaic(frame.grey, frame.low, frame.span):
        reason = "it looks like a raw colour mosaic, so demosaic it first"
        raise UnidentifiableError("raw_mosaic", reason)
