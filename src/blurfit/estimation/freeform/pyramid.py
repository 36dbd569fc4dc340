"""The coarse-to-fine schedule (Fergus, Singh, Hertzmann, Roweis and Freeman, 2006).

At the coarsest scale any shake is a few pixels across. Each scale starts from the kernel of the
one before, and fits it on a detailed crop whose size follows the kernel's. Time and memory
therefore depend on the kernel, and hardly on the image. While the kernel is still a point, every
other scale is skipped.
"""

import math

import numpy as np
import PIL.Image

from blurfit.arrays import Image, Mask
from blurfit.estimation.freeform.message_passing import Schedule, fit_kernel
from blurfit.estimation.freeform.support import (
    add_margin,
    centre_kernel,
    prune_kernel,
    upsample_kernel,
)
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.operators.spectrum import estimate_noise_sd
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.psf import gaussian, spread

MAX_KERNEL_SIZE = 181
MIN_IMAGE_TO_KERNEL_RATIO = 3
CROP_TO_KERNEL_RATIO = 6
COARSE_CROP_SIDE, FINE_CROP_SIDE = 160, 480  # at least, where the image is large enough
COARSEST_SIDE = 36
SCALE_STEP = math.sqrt(2)
COARSE_SCHEDULE = Schedule(iteration_count=18, model_error=0.5, neighbour_weight=1, sparsity=0.12)
FINE_SCHEDULE = Schedule(iteration_count=20, model_error=0.06, neighbour_weight=0.4, sparsity=0.1)


def estimate_kernel(y: Image, kept: Mask) -> Image:
    """Return the free-form kernel that blurred `y`.

    `y` is one grey plane in any units, and `kept` is false at clipped and missing pixels. The
    kernel is non-negative, sums to one, and has odd sides with its centroid in the middle pixel.
    """
    return refine_kernel(y, kept, estimate_coarse_kernel(y, kept))


def estimate_coarse_kernel(y: Image, kept: Mask) -> Image:
    """Return a kernel that has the trajectory's shape, but is too inexact to restore with."""
    flip = _find_canonical_flip(y, kept)
    y, kept = _crop_for_kernel(y[flip], kept[flip], MAX_KERNEL_SIZE, COARSE_CROP_SIDE)
    if not kept.any():
        return np.ones((1, 1))
    y = inpaint_nearest(y, kept)
    noise_sd = estimate_noise_sd(y[find_detailed_crop(y, kept, COARSE_CROP_SIDE)])
    level = max(round(math.log(min(y.shape) / COARSEST_SIDE, SCALE_STEP)), 0)
    kernel = np.pad(gaussian(1, size=3), 2)
    while True:
        scale = SCALE_STEP**level
        kernel = add_margin(kernel, _limit_kernel_size(y, scale))
        crop = _crop_for_kernel(*_reduce_image(y, kept, scale), max(kernel.shape), COARSE_CROP_SIDE)
        schedule = _limit_iterations(COARSE_SCHEDULE, crop[0], COARSE_CROP_SIDE)
        if max(kernel.shape) < schedule.iteration_count:  # few taps converge sooner
            schedule = schedule._replace(iteration_count=max(kernel.shape))
        kernel = prune_kernel(fit_kernel(*crop, kernel, noise_sd / scale, schedule))
        if not level:
            return centre_kernel(kernel[flip])
        step_count = min(2 if spread(centre_kernel(kernel)) < 1 else 1, level)
        kernel = prune_kernel(upsample_kernel(kernel, SCALE_STEP**step_count))
        level -= step_count


def refine_kernel(y: Image, kept: Mask, kernel: Image) -> Image:
    """Return `kernel` fitted to a larger crop at full scale, with less allowance for error."""
    flip = _find_canonical_flip(y, kept)
    kernel = add_margin(prune_kernel(kernel[flip]), _limit_kernel_size(y, 1))
    y, kept = _crop_for_kernel(y[flip], kept[flip], max(kernel.shape), FINE_CROP_SIDE)
    if kept.any():
        y = inpaint_nearest(y, kept)
        schedule = _limit_iterations(FINE_SCHEDULE, y, FINE_CROP_SIDE)
        kernel = fit_kernel(y, kept, kernel, estimate_noise_sd(y), schedule)
    return centre_kernel(prune_kernel(kernel)[flip])


def _find_canonical_flip(y: Image, kept: Mask) -> tuple[slice, slice]:
    """Return the flip that puts the brighter side last on each axis.

    Crops and resampling grids are not symmetric, so this makes the estimate follow flips exactly.
    """
    steps = []
    for axis in (1, 0):
        sums, counts = y.sum(axis=axis, where=kept, dtype=np.float64), kept.sum(axis=axis)
        excess = sums * counts.sum() - counts * sums.sum()
        steps.append(1 if excess @ np.arange(len(excess)) >= 0 else -1)
    return slice(None, None, steps[0]), slice(None, None, steps[1])


def _limit_iterations(schedule: Schedule, crop: Image, min_side: int) -> Schedule:
    """Return `schedule` with fewer iterations where a large kernel has enlarged the crop."""
    fraction = min(min_side / math.sqrt(crop.size), 1)
    return schedule._replace(iteration_count=math.ceil(fraction * schedule.iteration_count))


def _limit_kernel_size(y: Image, scale: float) -> int:
    """Return the largest window at `scale`, including its margin."""
    return int(min(MAX_KERNEL_SIZE, min(y.shape) / MIN_IMAGE_TO_KERNEL_RATIO) / scale) + 2


def _crop_for_kernel(y: Image, kept: Mask, kernel_size: int, min_side: int) -> tuple[Image, Mask]:
    crop = find_detailed_crop(y, kept, max(min_side, CROP_TO_KERNEL_RATIO * kernel_size))
    return y[crop], kept[crop]


def _reduce_image(y: Image, kept: Mask, scale: float) -> tuple[Image, Mask]:
    """Return y reduced bicubically by `scale`, and where most of its source pixels are kept."""
    height, width = (max(round(side / scale), 1) for side in y.shape)
    reduced = np.asarray(PIL.Image.fromarray(y).resize((width, height), reducing_gap=2))
    if kept.all():
        return reduced, np.ones(reduced.shape, bool)
    coverage = PIL.Image.fromarray(kept.astype(np.float32)).resize((width, height), reducing_gap=2)
    return reduced, np.rint(np.asarray(coverage)) > 0
